package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/internal/bench"
)

func (a *app) benchCommand() *cobra.Command {
	var config bench.Config
	var input string
	var asJSON bool
	const short = "Measure a flow of no-op tasks on a throwaway engine"
	cmd := newCommand("bench", short, func(cmd *cobra.Command, _ []string) (err error) {
		if config.Input, err = readJSON("--input", input); err != nil {
			return err
		}
		result, err := bench.Run(cmd.Context(), config)
		switch {
		case err != nil:
			return inFile(config.Shape, err)
		case asJSON:
			a.out.JSON(result)
		default:
			a.out.Table([][]string{
				{"SHAPE", "IN FLIGHT", "RUNS", "RUNS/S", "NODES/S", "P50", "P99"},
				{
					result.Shape, count(result.Inflight), count(result.Runs), fmt.Sprintf("%.0f", result.RunsPerSecond),
					fmt.Sprintf("%.0f", result.NodesPerSecond),
					fmt.Sprintf("%.1f ms", result.P50), fmt.Sprintf("%.1f ms", result.P99),
				},
			})
		}
		return nil
	})
	flags := cmd.Flags()
	flags.StringVar(&config.Shape, "shape", "chain10", "chain10, diamond, fan100 or a flow file")
	flags.IntVar(&config.Inflight, "inflight", 200, "how many runs to keep open")
	durationFlag(flags, &config.For, "for", 5*time.Second, "how long to start runs")
	inputFlag(cmd, &input)
	serverFlags(flags, &config.Engine)
	jsonFlag(cmd, &asJSON)
	return cmd
}
