// Command bench times calls of the Go client for benchmarks/speed. It reads one order a line from
// standard input, and answers each with one line.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	stg "stg-daemon/clients/go"
)

type order struct {
	Agent   string
	Method  string     // As in /stg.v1.MemoryService/Write.
	Calls   [][][]byte // The encoded requests of each call. They are decoded ahead of the timing.
	Callers int        // Each waits for its reply.
	Watch   bool       // A call lasts until a subscriber has the change that it made.
}

type outcome struct {
	Seconds  []float64  `json:"seconds"`
	Replies  [][][]byte `json:"replies"`
	ElapsedS float64    `json:"elapsed_s"`
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func typeOf(message protoreflect.MessageDescriptor) protoreflect.MessageType {
	return must(protoregistry.GlobalTypes.FindMessageByName(message.FullName()))
}

func call(ctx context.Context, conn grpc.ClientConnInterface, path string, method protoreflect.MethodDescriptor, requests []proto.Message) (replies []proto.Message) {
	output := typeOf(method.Output())
	if !method.IsStreamingClient() && !method.IsStreamingServer() {
		reply := output.New().Interface()
		check(conn.Invoke(ctx, path, requests[0], reply))
		return []proto.Message{reply}
	}
	shape := &grpc.StreamDesc{ClientStreams: method.IsStreamingClient(), ServerStreams: method.IsStreamingServer()}
	stream := must(conn.NewStream(ctx, shape, path))
	for _, request := range requests {
		check(stream.SendMsg(request))
	}
	check(stream.CloseSend())
	for {
		reply := output.New().Interface()
		err := stream.RecvMsg(reply)
		if errors.Is(err, io.EOF) {
			return replies
		}
		check(err)
		replies = append(replies, reply)
	}
}

func run(client *stg.Client, order order) outcome {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	name := protoreflect.FullName(strings.ReplaceAll(order.Method[1:], "/", "."))
	method := must(protoregistry.GlobalFiles.FindDescriptorByName(name)).(protoreflect.MethodDescriptor)
	requests := make([][]proto.Message, len(order.Calls))
	for at, parts := range order.Calls {
		for _, part := range parts {
			request := typeOf(method.Input()).New().Interface()
			check(proto.Unmarshal(part, request))
			requests[at] = append(requests[at], request)
		}
	}
	memory := client.Agent(order.Agent)
	var watcher *stg.Watcher
	if order.Watch {
		watcher = must(memory.Watch(ctx, nil))
	}

	result := outcome{Seconds: make([]float64, len(requests)), Replies: make([][][]byte, len(requests))}
	replies := make([][]proto.Message, len(requests))
	var taken atomic.Int64
	var callers sync.WaitGroup
	begun := time.Now()
	for range order.Callers {
		callers.Go(func() {
			for at := taken.Add(1) - 1; at < int64(len(requests)); at = taken.Add(1) - 1 {
				start := time.Now()
				replies[at] = call(ctx, memory.Conn(), order.Method, method, requests[at])
				if watcher != nil {
					must(watcher.Recv())
				}
				result.Seconds[at] = time.Since(start).Seconds()
			}
		})
	}
	callers.Wait()
	result.ElapsedS = time.Since(begun).Seconds()
	for at, parts := range replies {
		for _, part := range parts {
			result.Replies[at] = append(result.Replies[at], must(proto.Marshal(part)))
		}
	}
	return result
}

func main() {
	client := must(stg.NewClient(stg.Options{Address: os.Args[1]}))
	orders, outcomes := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for orders.More() {
		var next order
		check(orders.Decode(&next))
		check(outcomes.Encode(run(client, next)))
	}
}
