package stg

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"stg-daemon/clients/go/stgv1"
)

const (
	retryPause     = 100 * time.Millisecond
	longestBackoff = 250 * time.Millisecond
	restartWait    = 10 * time.Second       // How long a call waits for a daemon that was there.
	connectWait    = 400 * time.Millisecond // For one never reached: just over longestBackoff.
)

// conn makes one agent's calls.
type conn struct {
	client  *Client
	headers []string
}

// Invoke repeats a call across a restart, unless it could apply twice.
func (c *conn) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if _, has := ctx.Deadline(); !has {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.client.timeout)
		defer cancel()
	}
	ctx = metadata.AppendToOutgoingContext(ctx, c.headers...)
	request, hasID := withRequestID(request)
	return c.retry(ctx, hasID || onlyReads(method), func() (trailer metadata.MD, err error) {
		options := append(slices.Clip(options), grpc.Trailer(&trailer))
		err = c.client.channel.Invoke(ctx, method, request, reply, options...)
		return trailer, err
	})
}

// NewStream waits out a restart too, which is safe since nothing has been sent.
func (c *conn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (stream grpc.ClientStream, err error) {
	ctx = metadata.AppendToOutgoingContext(ctx, c.headers...)
	err = c.retry(ctx, true, func() (metadata.MD, error) {
		stream, err = c.client.channel.NewStream(ctx, desc, method, options...)
		return nil, err
	})
	return stream, err
}

func (c *conn) retry(ctx context.Context, safe bool, attempt func() (metadata.MD, error)) error {
	var giveUp time.Time
	for {
		trailer, err := attempt()
		if err == nil || len(trailer.Get("stg-error")) > 0 {
			c.client.reached.Store(true)
		}
		if !safe || !c.isAway(err, trailer) {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(connectWait)
			if c.client.reached.Load() {
				giveUp = time.Now().Add(restartWait)
			}
		}
		if time.Now().After(giveUp) {
			return err
		}
		if ended := pause(ctx); ended != nil {
			return ended
		}
	}
}

// isAway tells a daemon that is gone or stopping from one whose disk failed, which has the same code.
func (c *conn) isAway(err error, trailer metadata.MD) bool {
	if class := trailer.Get("stg-error"); len(class) > 0 {
		return class[0] == "UnavailableError"
	}
	code := status.Code(err) // A stopping server cancels its queue.
	// A proxy that loses its daemon resets the stream.
	reset := code == codes.Internal && strings.Contains(err.Error(), "RST_STREAM")
	return !c.client.closed.Load() && (code == codes.Unavailable || code == codes.Canceled || reset)
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	case <-time.After(retryPause):
		return nil
	}
}

// withRequestID gives an id to a request that takes one. The caller's request stays as it was.
func withRequestID(request any) (any, bool) {
	message, ok := request.(proto.Message)
	if !ok || !message.ProtoReflect().IsValid() {
		return request, false
	}
	field := message.ProtoReflect().Descriptor().Fields().ByName("request_id")
	if field != nil && !message.ProtoReflect().Has(field) {
		message = proto.Clone(message)
		message.ProtoReflect().Set(field, protoreflect.ValueOfString(rand.Text()))
	}
	return message, field != nil
}

func onlyReads(path string) bool {
	name := protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(path, "/"), "/", "."))
	method, err := protoregistry.GlobalFiles.FindDescriptorByName(name)
	if err != nil {
		return false
	}
	call := proto.GetExtension(method.Options(), stgv1.E_Call).(*stgv1.CallOptions)
	return call.GetRight() == stgv1.Right_RIGHT_READ
}
