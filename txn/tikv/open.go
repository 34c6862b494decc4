package tikv

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	pinglog "github.com/pingcap/log"
	"github.com/tikv/client-go/v2/config"
	"github.com/tikv/client-go/v2/txnkv"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/percolite/percolite/txn"
)

func init() { txn.Register("tikv", open) }

// maxTransactionTime is how long client-go keeps a transaction's locks alive. It commits none that is older.
const maxTransactionTime = 24 * time.Hour

// open connects to tikv://pd1:2379,pd2:2379?ca=FILE&cert=FILE&key=FILE. The client's
// settings and its logger are global, so a process can be in only one cluster.
func open(ctx context.Context, location *url.URL, cfg txn.Config) (txn.Store, error) {
	addresses, security, err := parseLocation(location)
	if err != nil {
		return nil, err
	}
	LogTo(cfg.Logger)
	config.UpdateGlobal(func(c *config.Config) {
		c.Security, c.MaxTxnTTL = security, uint64(maxTransactionTime.Milliseconds())
	})
	client, err := connect(ctx, addresses)
	if err != nil {
		return nil, fmt.Errorf("connecting to PD at %s: %w", location.Host, err)
	}
	return Join(ctx, client.KVStore, cfg, DefaultTiming)
}

// connectTime outlasts an election in PD.
const connectTime = 15 * time.Second

// connect gives up sooner than client-go, which takes no context and tries for minutes.
func connect(ctx context.Context, addresses []string) (*txnkv.Client, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTime, fmt.Errorf("no answer in %v", connectTime))
	defer cancel()
	var client *txnkv.Client
	outcome := make(chan error)
	go func() {
		var err error
		client, err = txnkv.NewClient(addresses)
		select {
		case outcome <- err:
		case <-ctx.Done():
			if err == nil {
				_ = client.Close() // nobody is left to tell
			}
		}
	}()
	select {
	case err := <-outcome:
		return client, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func parseLocation(location *url.URL) (addresses []string, security config.Security, err error) {
	addresses = strings.Split(location.Host, ",")
	for _, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, security, fmt.Errorf("%q is not the host and port of a PD server", address)
		}
	}
	if location.User != nil || strings.Trim(location.Path, "/") != "" {
		return nil, security, errors.New("a tikv URL takes no user and no path")
	}
	files := map[string]*string{"ca": &security.ClusterSSLCA, "cert": &security.ClusterSSLCert,
		"key": &security.ClusterSSLKey}
	for name, values := range location.Query() {
		if files[name] == nil {
			return nil, security, fmt.Errorf("a tikv URL takes the parameters ca, cert and key, not %q", name)
		}
		*files[name] = values[0]
	}
	// Without a word, client-go would dial TiKV in the clear if it had no CA, and PD if it had no certificate.
	hasCA := security.ClusterSSLCA != ""
	if hasCA != (security.ClusterSSLCert != "") || hasCA != (security.ClusterSSLKey != "") {
		return nil, security, errors.New("TLS needs all three of the cluster's CA, a certificate and its key")
	}
	if _, err := security.ToTLSConfig(); err != nil {
		return nil, security, fmt.Errorf("loading the cluster's TLS files: %w", err)
	}
	return addresses, security, nil
}

const etcdLogLevel = "ETCD_CLIENT_DEBUG"

// LogTo sends client-go's warnings and errors to logger, or nowhere if that is nil.
func LogTo(logger *slog.Logger) {
	// client-go gives etcd's client no logger, and logs its failures again.
	// Only this variable keeps it off standard error.
	if os.Getenv(etcdLogLevel) == "" {
		_ = os.Setenv(etcdLogLevel, "fatal") // it fails only for a malformed name
	}
	level, core := zap.NewAtomicLevelAt(zap.WarnLevel), zapcore.NewNopCore()
	if logger != nil {
		encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message",
			EncodeDuration: zapcore.StringDurationEncoder})
		lines := slog.NewLogLogger(logger.With("from", "client-go").Handler(), slog.LevelWarn)
		core = zapcore.NewCore(encoder, zapcore.AddSync(lines.Writer()), level)
	}
	pinglog.ReplaceGlobals(zap.New(core), &pinglog.ZapProperties{Core: core, Level: level})
}
