// Tour remembers, recalls, streams a propagation and watches. It needs a running daemon: `stg serve`.
package main

import (
	"context"
	"fmt"
	"io"
	"log"

	stg "stg-daemon/clients/go"
	"stg-daemon/clients/go/stgv1"
)

func main() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	client := must(stg.NewClient(stg.Options{}))
	defer client.Close()
	memory := client.Agent("")
	changes := must(memory.Watch(ctx, nil))

	notes := []string{"Ada moved to Lisbon in March", "Lisbon is known for its yellow trams"}
	for _, note := range notes {
		must(memory.Remember(ctx, &stgv1.EpisodeInput{Text: note, Thread: "tour"}))
	}

	question := &stgv1.RecallRequest{Question: "Where did Ada move?"}
	for _, found := range must(memory.Recall(ctx, question)).Memories {
		fmt.Println("recalled:", found.Text)
	}

	steps := must(memory.Propagate(ctx, &stgv1.PropagateRequest{Recall: question}))
	for step, err := steps.Recv(); err != io.EOF; step, err = steps.Recv() {
		switch must(step, err).Event.(type) {
		case *stgv1.PropagateResponse_Seeds:
			fmt.Println("propagation: seeds")
		case *stgv1.PropagateResponse_Wave:
			fmt.Println("propagation: wave")
		case *stgv1.PropagateResponse_Result:
			fmt.Println("propagation: result")
		}
	}

	for range notes {
		fmt.Println("watched:", must(changes.Recv()).GetChange().Items[0].Memory.GetText())
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
