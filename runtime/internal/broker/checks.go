package broker

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// leastPayload is the server's default. Lifecycle events and announcements do not travel in parts.
const leastPayload = 1 << 20

// CheckServer refuses a server that is too old, or that takes only small messages.
func CheckServer(conn *nats.Conn) error {
	if err := checkVersion(conn.ConnectedServerVersion(), conn.ConnectedClusterName() != ""); err != nil {
		return err
	}
	if limit := conn.MaxPayload(); limit < leastPayload {
		return fmt.Errorf("the NATS server's max_payload is %d bytes, which is too little; set it to 1MB or more", limit)
	}
	return nil
}

func checkVersion(version string, clustered bool) error {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // it is empty for the moment of a reconnect
	switch {
	case version == "" || major > 2:
	case clustered && (major < 2 || minor < 11):
		return fmt.Errorf("the NATS cluster runs version %s, whose nodes do not always rejoin after a restart; "+
			"upgrade it to 2.11 or later, and best to 2.15", version)
	case major < 2 || minor < 10:
		return fmt.Errorf("the NATS server is version %s; upgrade it to 2.10 or later", version)
	}
	return nil
}

// explain returns the refusal for a fault that will not pass by itself, and otherwise nil.
func explain(conn *nats.Conn, wanted jetstream.StreamConfig, err error) error {
	const noPeers jetstream.ErrorCode = 10005
	clustered := conn.ConnectedClusterName() != ""
	refused, _ := errors.AsType[*jetstream.APIError](err)
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errors.New("JetStream is off for this NATS account; add `jetstream: enabled` to the account")
	case !clustered && (errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, nats.ErrNoResponders)):
		return errors.New("JetStream is off on the NATS server; start it with --jetstream and a --store_dir that lasts")
	case errors.Is(conn.LastError(), nats.ErrPermissionViolation):
		return fmt.Errorf("the NATS user needs $JS.API.>, _INBOX.> and the namespace's subjects: %w", conn.LastError())
	case refused == nil, errors.Is(err, jetstream.ErrStreamNameAlreadyInUse), errors.Is(err, jetstream.ErrStreamNotFound):
		return nil
	case clustered && (refused.ErrorCode == noPeers || refused.Code >= http.StatusInternalServerError):
		return nil
	}
	const format = "NATS refuses the stream %s on the subjects %v; remove the cause, or choose another --namespace: %w"
	return fmt.Errorf(format, wanted.Name, wanted.Subjects, err)
}

// checkStream refuses an existing stream that could drop what Braid still needs.
func checkStream(have, want jetstream.StreamConfig) error {
	// Lifecycle events are for others to consume, who may limit them as they like.
	vital := want.Discard == jetstream.DiscardNew
	isLog := want.Metadata != nil
	for _, rule := range []struct {
		broken        bool
		fault, remedy string
	}{
		{slices.ContainsFunc(want.Subjects, func(subject string) bool { return !slices.Contains(have.Subjects, subject) }),
			fmt.Sprint("has the subjects ", have.Subjects), fmt.Sprint("give it ", want.Subjects, ", or choose another --namespace")},
		{have.Sealed || have.NoAck, "is sealed or acknowledges nothing", "delete it"},
		{vital && have.Storage != jetstream.FileStorage, "is kept in memory", "make it anew with file storage"},
		{
			vital && have.PersistMode == jetstream.AsyncPersistMode,
			"acknowledges before it writes", "make it anew without persist_mode async",
		},
		{vital && have.Retention != jetstream.LimitsPolicy, "drops what has been consumed", "make it anew with limits retention"},
		{vital && have.MaxAge > 0, "drops messages by age", "set its max_age to 0"},
		{vital && have.MaxMsgsPerSubject > 0, "limits the messages of a subject", "set its max_msgs_per_subject to -1"},
		{
			vital && have.Discard == jetstream.DiscardOld && (have.MaxBytes > 0 || have.MaxMsgs > 0),
			"drops old messages when it is full", "set its discard policy to new",
		},
		{have.MaxMsgSize > 0 && have.MaxMsgSize < leastPayload, "takes only small messages", "set its max_msg_size to -1"},
		{vital && have.DenyPurge, "cannot be trimmed", "make it anew without deny_purge"},
		{isLog && have.Metadata[idKey] == "", "was not made by Braid", "delete it, or choose another --namespace"},
		{isLog && have.AllowDirect, "lets replicas that are behind answer reads", "turn off its allow_direct"},
		{vital && have.Replicas < want.Replicas, fmt.Sprintf("has %d replicas", have.Replicas),
			fmt.Sprintf("raise them to %d, or accept that with --replicas %d", want.Replicas, have.Replicas)},
	} {
		if rule.broken {
			return fmt.Errorf("the stream %s %s, which could lose data; %s", have.Name, rule.fault, rule.remedy)
		}
	}
	return nil
}
