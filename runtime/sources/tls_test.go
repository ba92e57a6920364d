package sources_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/engine"
)

// mutual is TLS in which both sides show the same certificate, and demand it.
type mutual struct {
	files  engine.TLS
	config *tls.Config
}

func newMutual(t *testing.T) mutual {
	files := testbed.Certificate(t)
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	require.NoError(t, err)
	trusted := x509.NewCertPool()
	trusted.AddCert(pair.Leaf)
	return mutual{files, &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert}}
}

// keys are for a connection in the file.
func (m mutual) keys() string {
	return fmt.Sprintf(", tls: {ca: %q, cert: %q, key: %q}", m.files.CA, m.files.Cert, m.files.Key)
}
