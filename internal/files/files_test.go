package files_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/files"
	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

const chunk = protocol.ChunkSize

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

// A rig is an engine, and a client on a connection of its own.
type rig struct {
	*files.Client
	braid *testbed.Braid
	// folder holds the files, if NATS is embedded.
	folder string
}

func start(t *testing.T, config engine.Config) rig {
	config.DataDir = t.TempDir()
	braid := testbed.Start(t, config)
	l, err := transport.Dial(braid.NATSURL, "")
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return rig{files.New(l), braid, filepath.Join(config.DataDir, "files", "braid", "files")}
}

// everyPlace runs a test on each place of files. The outside NATS server has the default max_payload.
func everyPlace(t *testing.T, test func(*testing.T, rig)) {
	for name, config := range map[string]func(*testing.T) engine.Config{
		"folder": func(t *testing.T) engine.Config {
			return engine.Config{NATSListen: fmt.Sprint("127.0.0.1:", testbed.FreePort(t))}
		},
		"jetstream": func(t *testing.T) engine.Config { return engine.Config{NATS: testbed.StartNATS(t).URL} },
		"s3": func(t *testing.T) engine.Config {
			return engine.Config{NATS: testbed.StartNATS(t).URL, Files: testbed.StartS3(t)}
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, start(t, config(t))) })
	}
}

func (r rig) read(t *testing.T, file wire.File) ([]byte, error) {
	reader, err := r.Open(t.Context(), file)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

func TestFilesOfAnySizeComeBackWholeAndFromAnyOffset(t *testing.T) { everyPlace(t, testSizes) }

func testSizes(t *testing.T, r rig) {
	for _, size := range []int{0, 1, chunk - 1, chunk, chunk + 1, 7*chunk + 5} {
		data := random(size)
		file, err := r.Upload(t.Context(), "a\n\"é\".bin", "", bytes.NewReader(data))
		require.NoError(t, err)
		sum := sha256.Sum256(data)
		require.Equal(t, wire.File{
			ID: file.ID, Name: "a\n\"é\".bin", Type: "application/octet-stream",
			Size: int64(size), SHA256: hex.EncodeToString(sum[:]),
		}, file)

		reader, err := r.Open(t.Context(), file)
		require.NoError(t, err)
		_, err = io.CopyN(io.Discard, reader, int64(size/3))
		require.NoError(t, err)
		for _, offset := range []int{size - size/5, 0, size} {
			_, err := reader.Seek(int64(offset-size), io.SeekEnd)
			require.NoError(t, err)
			rest, err := io.ReadAll(reader)
			require.NoError(t, err)
			require.True(t, bytes.Equal(data[offset:], rest), "%d bytes from %d", size, offset)
		}
		require.NoError(t, reader.Close())
	}
}

func TestATransferGoesOnThroughARestart(t *testing.T) { everyPlace(t, testRestart) }

func testRestart(t *testing.T, r rig) {
	data := random(12 * chunk)
	writer := r.Create(t.Context(), "long", "")
	_, err := writer.Write(data[:len(data)/2])
	require.NoError(t, err)
	r.braid.Restart()
	_, err = writer.Write(data[len(data)/2:])
	require.NoError(t, err)
	file, err := writer.Finish()
	require.NoError(t, err)

	require.NoError(t, r.braid.Close())
	read := make(chan []byte)
	go func() {
		got, _ := r.read(t, file)
		read <- got
	}()
	r.braid.Restart()
	require.True(t, bytes.Equal(data, <-read))
}

func TestAValueThatWasChangedOrMadeUpIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, engine.Config{})
	file, err := r.Upload(t.Context(), "pay.csv", "text/csv", strings.NewReader("a,b"))
	require.NoError(t, err)
	twin, err := r.Upload(t.Context(), "pay.csv", "text/csv", strings.NewReader("a,b"))
	require.NoError(t, err)
	require.NotEqual(t, file.ID, twin.ID)

	for _, forgery := range []struct {
		code   wire.Code
		change func(*wire.File)
	}{
		{wire.NotFound, func(f *wire.File) { f.ID = rand.Text() }},
		{wire.NotFound, func(f *wire.File) { f.ID = f.SHA256 }},
		{wire.NotFound, func(f *wire.File) { f.ID = "../files/" + f.ID }},
		{wire.Invalid, func(f *wire.File) { f.Name += ".exe" }},
		{wire.Invalid, func(f *wire.File) { f.Size-- }},
		{wire.Invalid, func(f *wire.File) { f.SHA256 = "" }},
	} {
		forged := file
		forgery.change(&forged)
		_, err := r.read(t, forged)
		require.ErrorIs(t, err, forgery.code)
		require.ErrorContains(t, err, "pay.csv")
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	t.Parallel()
	r := start(t, engine.Config{})
	spoil := func(path string) error { return os.WriteFile(path, random(chunk+8), 0o600) }
	for _, object := range []string{"2", "manifest"} {
		for cause, damage := range map[string]func(string) error{"missing": os.Remove, "corrupt": spoil} {
			file, err := r.Upload(t.Context(), "export.bin", "", bytes.NewReader(random(3*chunk)))
			require.NoError(t, err)
			require.NoError(t, damage(filepath.Join(r.folder, file.ID, object)))
			_, err = r.read(t, file)
			require.ErrorContains(t, err, `"export.bin"`)
			require.ErrorContains(t, err, cause)
		}
	}
}

func TestAnUploadThatFailsGivesNoFile(t *testing.T) {
	t.Parallel()
	r := start(t, engine.Config{})
	broken := errors.New("the source broke off")
	_, err := r.Upload(t.Context(), "x", "", io.MultiReader(bytes.NewReader(random(chunk)), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
	manifests, err := filepath.Glob(filepath.Join(r.folder, "*", "manifest"))
	require.NoError(t, err)
	require.Empty(t, manifests)

	_, err = r.Upload(t.Context(), strings.Repeat("x", 1025), "", strings.NewReader(""))
	require.ErrorContains(t, err, "up to 1024 bytes")
	_, err = r.Upload(t.Context(), "x", "text/plain\r\nA: b", strings.NewReader("x"))
	require.ErrorContains(t, err, "control character")
}

func TestAFullJetStreamRefusesAFileAndThenTakesASmallerOne(t *testing.T) {
	t.Parallel()
	small := testbed.StartNATS(t, func(options *server.Options) { options.JetStreamMaxStore = 12 * chunk })
	r := start(t, engine.Config{NATS: small.URL})
	_, err := r.Upload(t.Context(), "large", "", bytes.NewReader(random(20*chunk)))
	require.ErrorIs(t, err, wire.Unavailable)
	require.ErrorContains(t, err, "there is no room")
	_, err = r.Upload(t.Context(), "small", "", bytes.NewReader(random(2*chunk)))
	require.NoError(t, err)
}
