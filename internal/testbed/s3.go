package testbed

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/process"
)

// StartS3 starts a MinIO server that ends with its test, and returns the URL of an empty bucket on it.
// It puts the keys in the environment, so the test cannot be a parallel one.
func StartS3(t testing.TB) (url string) {
	t.Helper()
	const bucket, user, password = "braid", "tester", "not-a-secret"
	t.Setenv("AWS_ACCESS_KEY_ID", user)
	t.Setenv("AWS_SECRET_ACCESS_KEY", password)
	t.Setenv("AWS_SESSION_TOKEN", "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	address := process.Loopback(FreePort(t))
	server := exec.Command(minioProgram(), "server", "--quiet", "--address", address, t.TempDir())
	server.Env = []string{
		"HOME=" + t.TempDir(), "MINIO_ROOT_USER=" + user, "MINIO_ROOT_PASSWORD=" + password,
		"MINIO_BROWSER=off", "MINIO_UPDATE=off",
	}
	server.Stdout = io.Discard
	require.NoError(t, server.Start(), "the tests need minio; scripts/setup installs it")
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	Eventually(t, "S3 is ready", func() bool {
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(user, password, "")})
	require.NoError(t, err)
	require.NoError(t, client.MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{}))
	return "s3://" + bucket + "?endpoint=http://" + address
}

// minioProgram prefers the one on the PATH to the one that scripts/setup installs.
func minioProgram() string {
	if found, err := exec.LookPath("minio"); err == nil {
		return found
	}
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..", ".tools", "s3", "bin", "minio")
}
