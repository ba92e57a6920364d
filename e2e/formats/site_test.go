package formats

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/braidflow/braid/internal/testbed"
)

// A site is kept as a zip of its data folder, of what users had seen, and of its Redis keys.

// redisKey holds one of a string, a hash or a sorted set. Redis's own dumps would tie the file to its version.
type redisKey struct {
	Text    string            `json:"text,omitempty"`
	Fields  map[string][]byte `json:"fields,omitempty"`
	Members []string          `json:"members,omitempty"`
}

func (s *site) dumpRedis() map[string]redisKey {
	if s.redis == nil {
		return nil
	}
	ctx, server, keys := s.Context(), s.redis.Client(), map[string]redisKey{}
	for _, name := range server.Keys(ctx, "*:head").Val() {
		prefix := strings.TrimSuffix(name, "head")
		moment := server.TxPipeline()
		head, records := moment.Get(ctx, name), moment.HGetAll(ctx, prefix+"records")
		index := moment.ZRange(ctx, prefix+"index", 0, -1)
		_, err := moment.Exec(ctx)
		s.must(err)
		fields := map[string][]byte{}
		for field, value := range records.Val() {
			fields[field] = []byte(value)
		}
		keys[name] = redisKey{Text: head.Val()}
		keys[prefix+"records"] = redisKey{Fields: fields}
		keys[prefix+"index"] = redisKey{Members: index.Val()}
	}
	return keys
}

func (s *site) loadRedis(keys map[string]redisKey) {
	if keys == nil {
		return
	}
	ctx, commands := s.Context(), s.redis.Client().Pipeline()
	commands.FlushAll(ctx)
	for name, key := range keys {
		if key.Text != "" {
			commands.Set(ctx, name, key.Text, 0)
		}
		for field, value := range key.Fields {
			commands.HSet(ctx, name, field, value)
		}
		for _, member := range key.Members {
			commands.ZAdd(ctx, name, redis.Z{Member: member})
		}
	}
	_, err := commands.Exec(ctx)
	s.must(err)
}

func (s *site) pack(path string) {
	s.must(os.WriteFile(filepath.Join(s.dir, "seen.json"), []byte(s.json(s.seen)), 0o600))
	s.must(os.WriteFile(filepath.Join(s.dir, "redis.json"), []byte(s.json(s.dumpRedis())), 0o600))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	s.must(archive.AddFS(os.DirFS(s.dir)))
	s.must(archive.Close())
	s.must(os.WriteFile(path, packed.Bytes(), 0o644))
}

func unpack(t *testing.T, path string) *site {
	s := &site{T: t, dir: t.TempDir()}
	archive, err := zip.OpenReader(path)
	s.must(err)
	defer archive.Close()
	s.must(os.CopyFS(s.dir, archive))
	var keys map[string]redisKey
	for name, into := range map[string]any{"seen.json": &s.seen, "redis.json": &keys} {
		data, err := fs.ReadFile(archive, name)
		s.must(err)
		s.must(json.Unmarshal(data, into))
	}
	if keys != nil {
		s.redis = testbed.StartRedis(t)
		s.loadRedis(keys)
	}
	return s
}
