// Command flood loads a daemon for the tests of overload. It reads an order from standard input,
// and prints how long the calls took, by their status.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

type order struct {
	Address   string
	Agent     string
	Method    string
	Requests  [][]byte // Encoded, and used in turn.
	Calls     int
	Callers   int     // So many callers each wait for their reply,
	PerSecond float64 // or calls go out at this rate, whatever became of the earlier ones.
	DeadlineS float64
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second))
}

func main() {
	var order order
	check(json.NewDecoder(os.Stdin).Decode(&order))
	conn, err := grpc.NewClient(order.Address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(err)
	named := metadata.AppendToOutgoingContext(context.Background(), "stg-agent", order.Agent)

	seconds := map[string][]float64{}
	var lock sync.Mutex
	var calls sync.WaitGroup
	begun := time.Now()
	callers := make(chan struct{}, order.Callers)
	for number := range order.Calls {
		if order.Callers > 0 {
			callers <- struct{}{}
		} else {
			time.Sleep(time.Until(begun.Add(duration(float64(number) / order.PerSecond))))
		}
		calls.Go(func() {
			if order.Callers > 0 {
				defer func() { <-callers }()
			}
			request := &emptypb.Empty{}
			request.ProtoReflect().SetUnknown(order.Requests[number%len(order.Requests)])
			ctx, cancel := context.WithTimeout(named, duration(order.DeadlineS))
			defer cancel()
			start := time.Now()
			code := status.Code(conn.Invoke(ctx, order.Method, request, &emptypb.Empty{})).String()
			took := time.Since(start).Seconds()
			lock.Lock()
			defer lock.Unlock()
			seconds[code] = append(seconds[code], took)
		})
	}
	calls.Wait()
	outcome := map[string]any{"seconds": seconds, "elapsed_s": time.Since(begun).Seconds()}
	check(json.NewEncoder(os.Stdout).Encode(outcome))
}
