package stg

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"stg-daemon/clients/go/stgv1"
)

// Watcher is a subscription that outlasts restarts of the daemon. One goroutine at a time may use it.
type Watcher struct {
	ctx     context.Context
	memory  *Memory
	request *stgv1.WatchRequest
	stream  grpc.ServerStreamingClient[stgv1.WatchResponse]
}

// Watch returns once it has subscribed. A nil request asks for all changes from now on.
// Cancelling the context ends the subscription.
func (m *Memory) Watch(ctx context.Context, request *stgv1.WatchRequest) (*Watcher, error) {
	w := &Watcher{ctx: ctx, memory: m, request: &stgv1.WatchRequest{}}
	proto.Merge(w.request, request)
	if _, _, err := w.next(); err != nil { // The first response is a bookmark.
		return nil, err
	}
	return w, nil
}

// Cursor is the place after all that has been received, from which a later Watch can go on.
func (w *Watcher) Cursor() *stgv1.Cursor {
	return w.request.Cursor
}

// Recv returns the next change or activations. If the daemon goes away, it waits for it and
// resumes with no change missed or repeated. It fails with OutOfRange if that cannot be done.
func (w *Watcher) Recv() (*stgv1.WatchResponse, error) {
	for {
		response, trailer, err := w.next()
		switch {
		case err == nil && response.Event != nil:
			return response, nil
		case err == nil:
		case errors.Is(err, io.EOF) || status.Code(err) == codes.ResourceExhausted || w.memory.conn.isAway(err, trailer):
			if err := pause(w.ctx); err != nil {
				return nil, err
			}
		default:
			return nil, err
		}
	}
}

func (w *Watcher) next() (response *stgv1.WatchResponse, trailer metadata.MD, err error) {
	if w.stream == nil {
		if w.stream, err = w.memory.MemoryServiceClient.Watch(w.ctx, w.request); err != nil {
			return nil, nil, err
		}
	}
	if response, err = w.stream.Recv(); err != nil {
		trailer, w.stream = w.stream.Trailer(), nil
		return nil, trailer, err
	}
	w.request.Cursor = response.Cursor
	return response, nil, nil
}
