package blob_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/internal/blob"
	"github.com/braidflow/braid/runtime/internal/broker"
)

func openFolder(t *testing.T, dir string) blob.Store {
	s, err := blob.OpenFolder(dir)
	require.NoError(t, err)
	return s
}

func dial(t *testing.T) *transport.Link {
	l, err := transport.Dial(testbed.StartNATS(t).URL, "")
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l
}

func openBucket(t *testing.T, url string) (blob.Store, error) {
	bucket, err := blob.ParseBucket(url)
	require.NoError(t, err)
	return bucket.Open(t.Context(), "braid")
}

func names(t *testing.T, s blob.Store, prefix string) (found []string) {
	for object, err := range s.List(t.Context(), prefix) {
		require.NoError(t, err)
		found = append(found, object.Name)
	}
	return found
}

func TestConformance(t *testing.T) {
	for name, open := range map[string]func(*testing.T) blob.Store{
		"folder":    func(t *testing.T) blob.Store { return openFolder(t, t.TempDir()) },
		"jetstream": func(t *testing.T) blob.Store { return broker.Blobs(dial(t), broker.StreamOptions{}) },
		"s3": func(t *testing.T) blob.Store {
			s, err := openBucket(t, testbed.StartS3(t))
			require.NoError(t, err)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			t.Run("names what is missing", func(t *testing.T) { namesMissing(t, s) })
			t.Run("gives back what was put last", func(t *testing.T) { givesBack(t, s) })
			t.Run("lists by folder", func(t *testing.T) { lists(t, s) })
			t.Run("takes puts and deletes at once", func(t *testing.T) { races(t, s) })
			t.Run("refuses bad names", func(t *testing.T) { refusesNames(t, s) })
			require.Empty(t, names(t, s, ""))
		})
	}
}

func namesMissing(t *testing.T, s blob.Store) {
	_, err := s.Get(t.Context(), "never/put")
	require.ErrorIs(t, err, blob.ErrMissing)
	require.ErrorContains(t, err, "never/put")
	require.NoError(t, s.Delete(t.Context(), "never/put"))
	require.Empty(t, names(t, s, "never/"))
}

func givesBack(t *testing.T, s blob.Store) {
	for _, size := range []int{1, 3 << 20, 0, 1 << 20} {
		data := make([]byte, size)
		_, _ = rand.Read(data)
		require.NoError(t, s.Put(t.Context(), "a/b", data))
		got, err := s.Get(t.Context(), "a/b")
		require.NoError(t, err)
		require.True(t, bytes.Equal(data, got), "%d bytes", size)
		require.Equal(t, []string{"a/b"}, names(t, s, ""))
	}
	require.NoError(t, s.Delete(t.Context(), "a/b"))
	_, err := s.Get(t.Context(), "a/b")
	require.ErrorIs(t, err, blob.ErrMissing)
}

func lists(t *testing.T, s blob.Store) {
	all := []string{"top", "x/1", "x/10", "x/part", "x/y/last", "xy/1"}
	for _, name := range all {
		require.NoError(t, s.Put(t.Context(), name, []byte(name)))
	}
	require.ElementsMatch(t, all, names(t, s, ""))
	require.ElementsMatch(t, all[1:5], names(t, s, "x/"))
	require.NoError(t, s.Delete(t.Context(), "x/1"))
	require.ElementsMatch(t, all[2:5], names(t, s, "x/"))
	for range s.List(t.Context(), "") {
		break
	}
	for object, err := range s.List(t.Context(), "") {
		require.NoError(t, err)
		require.NoError(t, s.Delete(t.Context(), object.Name))
	}
}

func races(t *testing.T, s blob.Store) {
	var group errgroup.Group
	for i := range 40 {
		group.Go(func() error {
			name := fmt.Sprint("shared/folder/", i)
			if err := s.Put(t.Context(), name, []byte(name)); err != nil {
				return err
			}
			if _, err := s.Get(t.Context(), name); err != nil {
				return err
			}
			return s.Delete(t.Context(), name)
		})
	}
	require.NoError(t, group.Wait())
}

func refusesNames(t *testing.T, s blob.Store) {
	for _, name := range []string{"", "/a", "a/", "a//b", "../a", "a.b", "a/*", "a b"} {
		require.ErrorContains(t, s.Put(t.Context(), name, nil), "cannot be the name")
	}
}

func TestAnObjectThatWasChangedIsCorrupt(t *testing.T) {
	dir := t.TempDir()
	s := openFolder(t, dir)
	require.NoError(t, s.Put(t.Context(), "good", []byte("some bytes")))
	good, err := os.ReadFile(filepath.Join(dir, "good"))
	require.NoError(t, err)
	for name, stored := range map[string][]byte{"empty": nil, "renamed": good, "good": bytes.ToUpper(good)} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), stored, 0o600))
		_, err := s.Get(t.Context(), name)
		require.ErrorIs(t, err, blob.ErrCorrupt)
		require.ErrorContains(t, err, name)
	}
}

func TestJetStreamKeepsNothingOfAnInterruptedPut(t *testing.T) {
	l := dial(t)
	s := broker.Blobs(l, broker.StreamOptions{})
	require.NoError(t, s.Put(t.Context(), "whole", make([]byte, 2<<20)))
	_, err := l.JetStream.PublishMsg(t.Context(), &nats.Msg{Subject: protocol.Parts(l.Namespace.Blob("cut.$.last"))})
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"whole", "cut"}, names(t, s, ""))
	require.NoError(t, s.Delete(t.Context(), "whole"))
	require.NoError(t, s.Delete(t.Context(), "cut"))
	stream, err := l.JetStream.Stream(t.Context(), l.Namespace.BlobStream())
	require.NoError(t, err)
	require.Zero(t, stream.CachedInfo().State.Msgs)
}

func TestABucketThatCannotBeUsedIsRefusedByCause(t *testing.T) {
	url := testbed.StartS3(t)
	_, err := openBucket(t, strings.Replace(url, "braid", "absent", 1))
	require.ErrorContains(t, err, "does not exist")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "another-key")
	_, err = openBucket(t, url)
	require.ErrorContains(t, err, "signature")
}

func TestBucketURLs(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_S3", "")
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9000/")
	for given, want := range map[string]string{
		"s3://b":                              "s3://b?endpoint=http://127.0.0.1:9000",
		"s3://b/p/q/?region=north":            "s3://b/p/q?endpoint=http://127.0.0.1:9000",
		"s3://b?endpoint=https://127.0.0.1:1": "s3://b?endpoint=https://127.0.0.1:1",
	} {
		bucket, err := blob.ParseBucket(given)
		require.NoError(t, err)
		require.Equal(t, want, bucket.String())
	}
	for _, given := range []string{"s3://", "s3://id:hidden@b", "s3://b?key=hidden", "s3://b?endpoint=http://id:hidden@127.0.0.1"} {
		_, err := blob.ParseBucket(given)
		require.Error(t, err, given)
		require.NotContains(t, err.Error(), "hidden")
	}
}
