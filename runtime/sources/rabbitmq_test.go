package sources_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/mq/rabbitmq"
	"github.com/braidflow/braid/internal/testbed"
	"github.com/braidflow/braid/runtime/wire"
)

// startRabbitMQ starts a real server and its port mapper, with all their ports on loopback and their files in one folder.
func startRabbitMQ(t *testing.T, secure mutual) (url string, conn *amqp.Connection) {
	dir, port, mapper := t.TempDir(), strconv.Itoa(testbed.FreePort(t)), strconv.Itoa(testbed.FreePort(t))
	settings := fmt.Sprintf(`listeners.tcp = none
listeners.ssl.1 = 127.0.0.1:%s
ssl_options.certfile = %s
ssl_options.keyfile = %s
distribution.listener.interface = 127.0.0.1
default_user = braid
default_pass = %s
`, port, secure.files.Cert, secure.files.Key, password)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rabbitmq.conf"), []byte(settings), 0o600))
	run := func(program string, args ...string) <-chan error {
		process, ended := exec.Command(program, args...), make(chan error, 1)
		process.Stdout, process.Stderr = t.Output(), t.Output()
		process.Dir, process.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
		process.Env = append(os.Environ(), "HOME="+dir, "ERL_EPMD_PORT="+mapper, "ERL_EPMD_ADDRESS=127.0.0.1",
			"RABBITMQ_NODENAME=test@localhost", "RABBITMQ_DIST_PORT="+strconv.Itoa(testbed.FreePort(t)), "RABBITMQ_CONFIG_FILE="+dir+"/rabbitmq.conf",
			"RABBITMQ_MNESIA_BASE="+dir, "RABBITMQ_LOG_BASE="+dir, "RABBITMQ_ENABLED_PLUGINS_FILE="+dir+"/plugins",
			"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}")
		require.NoError(t, process.Start(), "the tests need rabbitmq-server; scripts/test installs it")
		go func() { ended <- process.Wait(); close(ended) }()
		t.Cleanup(func() {
			_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
			<-ended
		})
		return ended
	}
	run("epmd")
	// Debian's command on the PATH would switch to the system's user and folders.
	unwrapped, _ := exec.LookPath("/usr/lib/rabbitmq/bin/rabbitmq-server")
	ended := run(cmp.Or(unwrapped, "rabbitmq-server"))
	url = "amqps://127.0.0.1:" + port
	// Its start takes seconds of CPU, so a busy machine needs more than the usual patience.
	for overdue := time.After(4 * testbed.Patience); conn == nil; {
		select {
		case err := <-ended:
			require.FailNow(t, "RabbitMQ has stopped", "%v", err)
		case <-overdue:
			require.FailNow(t, "RabbitMQ does not answer")
		case <-time.After(100 * time.Millisecond):
			conn, _ = rabbitmq.Dial(t.Context(), &connections.Connection{URL: url, Username: "braid", Password: password, TLSConfig: secure.config})
		}
	}
	t.Cleanup(func() { rabbitmq.HangUp(conn) })
	return url, conn
}

func TestRabbitMQ(t *testing.T) {
	t.Parallel()
	secure := newMutual(t)
	url, conn := startRabbitMQ(t, secure)
	channel, err := conn.Channel()
	require.NoError(t, err)
	declare := func(queue string, arguments amqp.Table) {
		_, err := channel.QueueDeclare(queue, true, false, false, false, arguments)
		require.NoError(t, err)
	}
	declare("dead", nil)
	declare("orders", amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"})
	b := broker{
		connection: fmt.Sprintf(`type: rabbitmq, url: %q, username: braid, password: "${secrets.BROKER}"`, url) + secure.keys(), source: "queue: orders",
		put: func(id, body string) {
			require.NoError(t, channel.Publish("", "orders", false, false, amqp.Publishing{MessageId: id, Headers: amqp.Table{"traceparent": traceparent}, Body: []byte(body)}))
		},
	}
	testBroker(t, b)
	large, found, err := channel.Get("dead", true)
	require.NoError(t, err)
	require.True(t, found && len(large.Body) > 2<<20, "the message that was too large is a dead letter")

	r := b.target(t)
	require.Contains(t, r.send("absent", "body: 1", wire.Failed).Error, "no queue stored the message")
	declare("full", amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
	require.Contains(t, r.send("full", "body: 1", wire.Failed).Error, "refused the message")

	declare("prices", nil)
	requests, err := channel.Consume("prices", "", true, false, false, false, nil)
	require.NoError(t, err)
	go func() {
		for request := range requests {
			reply := fmt.Appendf(nil, `[%s,%t,%d]`, request.Body, request.MessageId == request.Headers["Idempotency-Key"], request.DeliveryMode)
			_ = channel.Publish("", request.ReplyTo, false, false, amqp.Publishing{Body: reply})
		}
	}()
	require.Equal(t, "[9007199254740993,true,2]", string(r.send("prices", "mode: request, body: 9007199254740993", wire.Completed).Output))

	b.connection += ", exchange: absent"
	require.Contains(t, b.target(t).send("orders", "body: 1", wire.Failed).Error, "no exchange 'absent'")
}
