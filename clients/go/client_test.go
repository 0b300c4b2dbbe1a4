package stg

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"stg-daemon/clients/go/stgv1"
)

func TestOnlyLocalAddressesGoWithoutTLS(t *testing.T) {
	t.Setenv("STG_CA_FILE", "")
	for address, want := range map[string]bool{
		"unix:/run/stg.sock":       false,
		"localhost:1":              false,
		"127.0.0.1:1":              false,
		"[::1]:1":                  false,
		"http://memory.invalid:1":  false,
		"https://localhost:1":      true,
		"memory.invalid:1":         true,
		"127.0.0.1.memory.invalid": true,
	} {
		_, tls, err := targetOf(Options{Address: address})
		if err != nil || (tls != nil) != want {
			t.Errorf("%s: TLS is %v, with the error %v", address, tls != nil, err)
		}
	}
}

// oneChange sends the change after a cursor, of which there are two, and then nothing.
type oneChange struct {
	stgv1.UnimplementedMemoryServiceServer
}

func (oneChange) Watch(request *stgv1.WatchRequest, stream stgv1.MemoryService_WatchServer) error {
	revision := request.GetCursor().GetRevision()
	if revision == 2 {
		return status.Error(codes.OutOfRange, "expired")
	}
	stream.Send(&stgv1.WatchResponse{Cursor: &stgv1.Cursor{Revision: revision}})
	change := &stgv1.WatchResponse_Change{Change: &stgv1.Change{Revision: revision + 1}}
	stream.Send(&stgv1.WatchResponse{Cursor: &stgv1.Cursor{Revision: revision + 1}, Event: change})
	<-stream.Context().Done()
	return nil
}

func TestAWatchWaitsForARestartAndEndsWithAnExpiredCursor(t *testing.T) {
	folder, err := os.MkdirTemp("", "stg") // t.TempDir may be too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder)
	socket := filepath.Join(folder, "socket")
	serveAfter := func(delay time.Duration) *grpc.Server {
		server := grpc.NewServer()
		stgv1.RegisterMemoryServiceServer(server, oneChange{})
		time.AfterFunc(delay, func() {
			if listener, err := net.Listen("unix", socket); err == nil {
				server.Serve(listener)
			}
		})
		return server
	}
	server := serveAfter(0)
	defer func() { server.Stop() }()
	client, err := NewClient(Options{Address: "unix:" + socket})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	client.reached.Store(true) // So that it waits for the first start too.
	watcher, err := client.Agent("ada").Watch(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for want := uint64(1); want <= 2; want++ {
		if response, err := watcher.Recv(); response.GetChange().GetRevision() != want {
			t.Fatalf("wanted revision %d, got %v and the error %v", want, response, err)
		}
		server.Stop()
		server = serveAfter(2 * retryPause)
	}
	if _, err := watcher.Recv(); status.Code(err) != codes.OutOfRange {
		t.Fatalf("wanted OutOfRange, got %v", err)
	}
}
