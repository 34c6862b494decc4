package txn

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/percolite/percolite/kv"
	"github.com/percolite/percolite/tso"
)

var rewrite = flag.Bool("rewrite", false, "write what the scripts print to their files")

// TestScripts plays Percolator's actions one at a time. A script in testdata is
// paragraphs of commands, each followed by "----" and what they print. The clock
// stands still, so timestamps count 1, 2, 3. The commands are:
//
//	prewrite START KEY=VALUE... [primary=KEY] [read=TS] [async=TS] [secondaries=KEY,...]
//	commit START KEY                 rollback START KEY...
//	resolve START KEY... [at=TS]     heartbeat START KEY ttl=MS
//	status START KEY [after=MS]      one-phase START KEY=VALUE... [read=TS]
//	begin-commit                     finish-commit TS
//	show KEY...                      the columns of each key
//	read KEY...                      in a new transaction
//	crash KEY...                     read, in a copy of the store that has crashed now
func TestScripts(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			disk := vfs.NewCrashableMem()
			s := script{t, disk, openScripted(t, disk)}
			paragraphs := strings.Split(strings.TrimSpace(string(must(os.ReadFile(path)))), "\n\n")
			for i, paragraph := range paragraphs {
				commands, _, runs := strings.Cut(paragraph, "\n----")
				if !runs {
					continue
				}
				if paragraphs[i] = commands + "\n----" + s.run(commands); paragraphs[i] != paragraph && !*rewrite {
					t.Fatalf("want:\n%s\n\ngot:\n%s", paragraph, paragraphs[i])
				}
			}
			if *rewrite {
				check(os.WriteFile(path, []byte(strings.Join(paragraphs, "\n\n")+"\n"), 0o644))
			}
		})
	}
}

func openScripted(t *testing.T, disk vfs.FS) *Embedded {
	tuning := defaultTuning()
	tuning.maxShortValue = -1 // every value goes to the data column, as in the paper
	e := must(open(Config{Dir: "data", FS: disk, Clock: func() time.Time { return time.UnixMilli(0) }}, tuning))
	t.Cleanup(func() { check(e.Close()) })
	return e
}

type script struct {
	t     *testing.T
	disk  *vfs.MemFS
	store *Embedded
}

// A command's words are its timestamp, its keys, and its named options.
type command struct {
	ts        uint64
	mutations []kv.Mutation
	options   map[string]string
}

func (c command) number(option string) uint64 {
	n, _ := strconv.ParseUint(c.options[option], 10, 64)
	return n
}

func parseCommand(words []string) command {
	c := command{options: map[string]string{}}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		if ts, err := strconv.ParseUint(word, 10, 64); err == nil {
			c.ts = ts
		} else if name == strings.ToLower(name) {
			c.options[name] = value
		} else if value == "" {
			c.mutations = append(c.mutations, kv.Mutation{Key: []byte(name)})
		} else {
			c.mutations = append(c.mutations, kv.Mutation{Key: []byte(name), Value: []byte(value)})
		}
	}
	return c
}

func (s script) run(commands string) string {
	var out strings.Builder
	for line := range strings.Lines(commands) {
		if words := strings.Fields(line); words[0] != "#" {
			result, err := s.execute(words[0], parseCommand(words[1:]))
			if err != nil {
				result = "error: " + err.Error()
			}
			out.WriteString("\n" + result)
		}
	}
	return out.String()
}

func (s script) execute(verb string, c command) (string, error) {
	store, keys := s.store.kv, keysOf(c.mutations)
	for store.Watermark() < c.ts && (verb == "prewrite" || verb == "one-phase") && c.number("async") == 0 {
		must(store.Timestamp())
	}
	switch verb {
	case "prewrite":
		return "ok", store.Prewrite(c.prewriteRequest())
	case "commit":
		return committedAt(store.Commit(keys[0], c.ts))
	case "one-phase":
		return committedAt(store.CommitOnePhase(kv.OnePhaseRequest{
			StartTS: c.ts, Mutations: c.mutations, ReadTS: c.number("read"), Ordered: func() {},
		}))
	case "rollback":
		return "ok", store.Rollback(keys, c.ts)
	case "resolve":
		return "ok", store.Resolve(keys, c.ts, c.number("at"))
	case "heartbeat":
		return "ok", store.Heartbeat(keys[0], c.ts, c.number("ttl"))
	case "status":
		lock := kv.Lock{LockInfo: &kv.LockInfo{StartTS: c.ts, Primary: keys[0]}}
		status, err := s.store.statusOf(lock, tso.FromTime(time.UnixMilli(int64(c.number("after")))))
		return []string{"running", fmt.Sprint("committed at ", status.CommitTS), "rolled back"}[status.State], err
	case "begin-commit":
		return fmt.Sprint("start ", must(store.Timestamp()), ", pending ", must(store.BeginCommit())), nil
	case "finish-commit":
		store.FinishCommit(c.ts)
		return "ok", nil
	case "show":
		return s.show(keys), nil
	case "read":
		return s.read(s.store, keys), nil
	case "crash":
		return s.crash(keys), nil
	}
	return "", fmt.Errorf("unknown command %q", verb)
}

func committedAt(ts uint64, err error) (string, error) { return fmt.Sprint("committed at ", ts), err }

func (c command) prewriteRequest() kv.PrewriteRequest {
	req := kv.PrewriteRequest{Mutations: c.mutations, ReadTS: c.number("read")}
	req.LockInfo = kv.LockInfo{StartTS: c.ts, Primary: c.mutations[0].Key, TTL: 3000, CommitTS: c.number("async")}
	if primary := c.options["primary"]; primary != "" {
		req.Primary = []byte(primary)
	}
	for key := range strings.FieldsFuncSeq(c.options["secondaries"], func(r rune) bool { return r == ',' }) {
		req.Secondaries = append(req.Secondaries, []byte(key))
	}
	return req
}

func (s script) show(keys [][]byte) string {
	const format = "%-4s %3v  %-5s %-12s %s"
	lines := []string{fmt.Sprintf(format, "key", "ts", "data", "lock", "write")}
	for _, key := range keys {
		for _, row := range must(s.store.kv.Inspect(key)) {
			lock, write := "", ""
			if row.Lock != nil {
				lock = "primary " + string(row.Lock.Primary)
			}
			switch {
			case row.RolledBack:
				write = "rollback"
			case row.WriteOf != 0 && row.Deletes:
				write = "delete"
			case row.WriteOf != 0:
				write = fmt.Sprint("data @ ", row.WriteOf)
			}
			lines = append(lines, strings.TrimRight(fmt.Sprintf(format, key, row.TS, row.Data, lock, write), " "))
		}
	}
	return strings.Join(lines, "\n")
}

func (s script) read(e *Embedded, keys [][]byte) string {
	tx := begin(s.t, e, Options{})
	defer tx.Rollback()
	var pairs []string
	for _, key := range keys {
		pairs = append(pairs, fmt.Sprintf("%s=%s", key, must(tx.Get(key, Read{}))))
	}
	return strings.Join(pairs, " ")
}

// crash recovers two copies: one that lost every unsynced write, and one that lost none.
func (s script) crash(keys [][]byte) string {
	lossy := s.disk.CrashClone(vfs.CrashCloneCfg{})
	check(s.store.kv.SaveSafePoint()) // any synced write makes all before it durable
	whole := s.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
	after := s.read(openScripted(s.t, whole), keys)
	if afterLoss := s.read(openScripted(s.t, lossy), keys); afterLoss != after {
		return fmt.Sprintf("after a crash: %s, or %s", after, afterLoss)
	}
	return "after a crash: " + after
}
