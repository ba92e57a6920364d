package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/cmd/braid/internal/remote"
	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/runtime/wire"
)

func (a *app) uploadCommand() *cobra.Command {
	var name, contentType string
	const short = "Store a file, or with - standard input, and print the value that stands for it"
	cmd := a.query("upload PATH", short, func(s *session, args []string) (err error) {
		source := os.Stdin
		if args[0] != "-" {
			if source, err = openRegular(args[0]); err != nil {
				return err
			}
			defer source.Close()
			name = cmp.Or(name, filepath.Base(args[0]))
		}
		request := remote.Post(source, "files")
		request.Query = url.Values{"name": {name}}
		request.ContentType = cmp.Or(contentType, mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream")
		return call(s, request, func(file *wire.File) { s.out.JSON(file) })
	})
	cmd.Flags().StringVar(&name, "name", "", "what the file is called (default: as in PATH)")
	cmd.Flags().StringVar(&contentType, "type", "", "its media type (default: by its name)")
	return cmd
}

// openRegular refuses a folder, which would otherwise fail only as it is sent.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; upload its files one by one, or an archive of it", path)
	}
	return os.Open(path)
}

func (a *app) downloadCommand() *cobra.Command {
	const short = "Write a stored file, given by its id or its value, to a path, or to standard output"
	return a.query("download FILE [PATH]", short, func(s *session, args []string) error {
		id, err := fileID(args[0])
		if err != nil {
			return err
		}
		response, err := s.Open(s.ctx, remote.Get(nil, "files", id))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if path := optional(args, 1); path != "" && path != "-" {
			return save(path, response)
		}
		return copyChecked(os.Stdout, response)
	})
}

func fileID(argument string) (string, error) {
	if argument != "-" && !strings.ContainsAny(argument, "@{") {
		return argument, nil
	}
	value, err := readJSON("FILE", argument)
	if err != nil {
		return "", err
	}
	file, ok := files.FromValue(value)
	if !ok {
		return "", errors.New(`FILE is a file's id, or its value: an object with "$file"`)
	}
	return file.ID, nil
}

// save leaves no part of a file that could pass for the whole.
func save(path string, response *http.Response) error {
	target, err := os.Create(path)
	if err != nil {
		return err
	}
	err = errors.Join(copyChecked(target, response), target.Close())
	if info, _ := os.Lstat(path); err != nil && info != nil && info.Mode().IsRegular() {
		return errors.Join(err, os.Remove(path))
	}
	return err
}

func copyChecked(to io.Writer, response *http.Response) error {
	sum := sha256.New()
	if copied, err := io.Copy(io.MultiWriter(to, sum), response.Body); err != nil {
		return fmt.Errorf("the download broke off after %d bytes: %w", copied, err)
	}
	// A proxy may weaken the tag, or drop it.
	if tag := response.Header.Get("ETag"); tag != "" && !strings.Contains(tag, hex.EncodeToString(sum.Sum(nil))) {
		return errors.New("the bytes that came do not have the file's sha256")
	}
	return nil
}
