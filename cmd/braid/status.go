package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/runtime/wire"
)

func (a *app) statusCommand() *cobra.Command {
	const short = "Show the live schedulers and workers, and the tasks that wait for one"
	return a.query("status", short, func(s *session, _ []string) error {
		return call(s, remote.Get(nil, "stats"), func(stats *wire.Stats) {
			rows := [][]string{{"Open runs", fmt.Sprint(stats.OpenRuns)}, {"Dead letters", fmt.Sprint(stats.DeadLetters)}}
			for _, id := range stats.SetAside {
				rows = append(rows, []string{"Set aside", id})
			}
			s.out.Table(rows)
			s.out.Text("")
			list(s, "members", stats.Members, "", []string{"ROLE", "ID", "WORK"}, func(member wire.Member) []string {
				return []string{member.Role, member.ID, describeWork(member)}
			})
			s.out.Text("")
			columns := []string{"TYPE", "REF", "QUEUED", "OLDEST"}
			list(s, "queued tasks", stats.Queues, "", columns, func(queue wire.Queue) []string {
				return []string{queue.Type, queue.Ref, count(queue.Depth), elapsed(queue.Oldest, time.Time{})}
			})
		})
	})
}

func describeWork(member wire.Member) string {
	var parts []string
	if member.Role == wire.RoleScheduler {
		parts = append(parts, fmt.Sprintf("%d of %d partitions", len(member.Partitions), protocol.Partitions))
	}
	for _, pool := range member.Pools {
		name := join(" ", pool.Type, strings.Join(pool.Refs, ","))
		parts = append(parts, fmt.Sprintf("%s: %d of %d slots busy", name, pool.Busy, pool.Slots))
	}
	return join("; ", append(parts, slices.Compact(slices.Sorted(maps.Values(member.Trouble)))...)...)
}
