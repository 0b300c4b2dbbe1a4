// Package stg is the Go client of stg-daemon, long-term memory for AI agents.
//
// It adds the address, token, agent, deadlines, safe retries and a resuming watch to the generated
// clients in package stgv1. Errors are gRPC statuses.
package stg

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"

	"stg-daemon/clients/go/stgv1"
)

const defaultTimeout = 2 * time.Minute

// Options say how to reach a daemon. The zero value follows the environment.
type Options struct {
	// Address is unix:/path or host:port. Without it, the client uses the socket of Home if that
	// is given, else STG_ADDRESS, else the socket of STG_HOME. TCP uses TLS unless the host is
	// loopback; https:// or http:// before the address decides otherwise.
	Address string
	Home    string
	// Token defaults to STG_TOKEN.
	Token string
	// CAFile has the certificates to trust in place of the public ones. It defaults to STG_CA_FILE.
	CAFile string
	// Timeout is the deadline of a unary call whose context has none. It defaults to two minutes.
	Timeout time.Duration
	// MissingOK makes a read of an agent with no writes find an empty memory, and not NotFound.
	MissingOK bool
}

// Client is a connection to a daemon, made on first use. Goroutines may share it.
type Client struct {
	channel *grpc.ClientConn
	headers []string
	timeout time.Duration
	reached atomic.Bool
	closed  atomic.Bool
}

// NewClient never starts a daemon.
func NewClient(options Options) (*Client, error) {
	target, tls, err := targetOf(options)
	if err != nil {
		return nil, err
	}
	dial := []grpc.DialOption{grpc.WithTransportCredentials(tls)}
	if tls == nil { // An HTTP proxy named in the environment would see the token.
		dial = []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()}
	}
	channel, err := grpc.NewClient(target, append(dial,
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retryPause, Multiplier: 1.6, MaxDelay: longestBackoff},
			MinConnectTimeout: restartWait,
		}),
	)...)
	if err != nil {
		return nil, err
	}
	client := &Client{channel: channel, timeout: cmp.Or(options.Timeout, defaultTimeout)}
	if token := cmp.Or(options.Token, os.Getenv("STG_TOKEN")); token != "" {
		client.headers = append(client.headers, "authorization", "Bearer "+token)
	}
	if options.MissingOK {
		client.headers = append(client.headers, "stg-missing-ok", "true")
	}
	return client, nil
}

// Close ends open calls. Later ones fail.
func (c *Client) Close() error {
	c.closed.Store(true)
	return c.channel.Close()
}

// Memory is one agent's memory, with every call of stg.v1.MemoryService.
type Memory struct {
	stgv1.MemoryServiceClient
	Name string
	conn *conn
}

// Agent returns an agent's memory. An empty name means STG_AGENT, or else "default".
func (c *Client) Agent(name string) *Memory {
	name = cmp.Or(name, os.Getenv("STG_AGENT"), "default")
	// A proxy routes on this header, so every client must escape a name alike.
	escaped := strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	conn := &conn{c, append([]string{"stg-agent", escaped}, c.headers...)}
	return &Memory{stgv1.NewMemoryServiceClient(conn), name, conn}
}

// Conn serves this agent's other services, as in stgv1.NewAdminServiceClient(memory.Conn()).
func (m *Memory) Conn() grpc.ClientConnInterface {
	return m.conn
}

// Remember stores a sentence or a passage, and returns its id.
func (m *Memory) Remember(ctx context.Context, episode *stgv1.EpisodeInput) (string, error) {
	item := &stgv1.WriteItem{Content: &stgv1.WriteItem_Episode{Episode: episode}}
	response, err := m.Write(ctx, &stgv1.WriteRequest{Items: []*stgv1.WriteItem{item}})
	if err != nil {
		return "", err
	}
	return response.Results[0].Id, nil
}
