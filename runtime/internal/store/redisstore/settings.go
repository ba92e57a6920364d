package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/braidflow/braid/runtime/internal/store"
)

const (
	oldestVersion = 7
	// fullPercent of maxmemory is where new work is refused. The rest lets open runs finish, which frees memory.
	fullPercent = 90
	// appendDelay is how long a write may take to reach the append-only file or a replica.
	appendDelay = 2 * time.Second
)

// info is what INFO says of one server. Hosted services often forbid CONFIG.
type info map[string]string

func (i info) number(name string) int64 {
	n, _ := strconv.ParseInt(i[name], 10, 64)
	return n
}

// inspect reads a section, or with "default" the usual ones, from each master.
func (s *redisStore) inspect(ctx context.Context, section string) (servers []info, err error) {
	var mutex sync.Mutex
	read := func(ctx context.Context, client *redis.Client) error {
		text, err := client.Info(ctx, section).Result()
		server := info{}
		for line := range strings.Lines(text) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
			server[name] = value
		}
		mutex.Lock()
		defer mutex.Unlock()
		servers = append(servers, server)
		return err
	}
	if cluster, ok := s.client.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(ctx, read)
	} else {
		err = read(ctx, s.client.(*redis.Client))
	}
	return servers, err
}

func (s *redisStore) check(ctx context.Context) error {
	servers, err := s.inspect(ctx, "default")
	if err != nil {
		return err
	}
	for _, server := range servers {
		if err := server.check(); err != nil {
			return err
		}
		if server.saved(time.Now()).IsZero() {
			s.logger.Warn("Redis has no append-only file, snapshot or replica; " +
				"until it has, the whole log is kept, so that a restart of Redis loses nothing")
		}
	}
	return nil
}

func (i info) check() error {
	major, _, _ := strings.Cut(i["redis_version"], ".")
	switch version, _ := strconv.Atoi(major); {
	case version < oldestVersion:
		return fmt.Errorf("it is version %s; upgrade to Redis %d or later, or to Valkey", i["redis_version"], oldestVersion)
	case i["redis_mode"] == "sentinel" || i["server_mode"] == "sentinel":
		return errors.New("it is a Sentinel; add ?master_name=NAME to the URL")
	case i["role"] == "slave":
		return errors.New("it is a replica; give the URL of its master, or of a Sentinel")
	}
	return i.checkEviction()
}

// The volatile policies are safe, since they evict only keys that expire.
func (i info) checkEviction() error {
	if policy := i["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys") {
		return fmt.Errorf("its maxmemory-policy is %s, which may evict open runs; set it to noeviction", policy)
	}
	return nil
}

func (s *redisStore) Room(ctx context.Context) error {
	servers, err := s.inspect(ctx, "memory")
	if err != nil {
		return err
	}
	for _, server := range servers {
		used, limit := server.number("used_memory")-server.number("mem_not_counted_for_evict"), server.number("maxmemory")
		if limit > 0 && used > limit/100*fullPercent {
			return fmt.Errorf("%w: Redis uses %d MiB of its maxmemory of %d MiB", store.ErrFull, used>>20, limit>>20)
		}
	}
	return nil
}

func (s *redisStore) Saved(ctx context.Context) (time.Time, error) {
	now := time.Now()
	servers, err := s.inspect(ctx, "default")
	if err != nil {
		return time.Time{}, err
	}
	earliest := now
	for _, server := range servers {
		if saved := server.saved(now); saved.Before(earliest) {
			earliest = saved
		}
	}
	return earliest, nil
}

// saved goes by the caller's clock.
func (i info) saved(now time.Time) time.Time {
	switch {
	case i.checkEviction() != nil:
		return time.Time{}
	case i["aof_enabled"] == "1" && i["aof_last_write_status"] == "ok", i.number("connected_slaves") > 0:
		return now.Add(-appendDelay)
	case i.number("rdb_saves")+i.number("rdb_last_load_keys_loaded") == 0:
		return time.Time{}
	}
	// A snapshot holds what was there when it began.
	began := time.Unix(i.number("rdb_last_save_time")-max(i.number("rdb_last_bgsave_time_sec"), 0)-1, 0)
	return now.Add(began.Sub(time.UnixMicro(i.number("server_time_usec"))))
}
