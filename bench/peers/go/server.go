// A server with a goroutine for each connection. bench/harness/server.h describes the protocol.

package main

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

const listenerDescriptor, jobRequest, jobSlices, sliceSteps = 3, 0, 500, 52000

var servers = map[string]func() uint64{
	"server_inline": jobSerially, "server_task": jobInTask, "server_loop": jobAsLoop,
}

func jobSlice(index int64) uint64 {
	state := uint64(index)
	for step := 0; step < sliceSteps; step++ {
		state = (state^state>>31)*6364136223846793005 + 1442695040888963407
	}
	return state
}

func jobSerially() (sum uint64) {
	for index := int64(0); index < jobSlices; index++ {
		sum += jobSlice(index)
	}
	return sum
}

func jobInTask() uint64 {
	sum := make(chan uint64, 1)
	go func() { sum <- jobSerially() }()
	return <-sum
}

func jobAsLoop() uint64 {
	var taken atomic.Int64
	var sum atomic.Uint64
	var helpers sync.WaitGroup
	for i := runtime.GOMAXPROCS(0); i > 0; i-- {
		helpers.Add(1)
		go func() {
			for count := taken.Add(1); count <= jobSlices; count = taken.Add(1) {
				sum.Add(jobSlice(count - 1))
			}
			helpers.Done()
		}()
	}
	helpers.Wait()
	return sum.Load()
}

func converse(client net.Conn, job func() uint64) {
	defer client.Close()
	bytes := make([]byte, 8)
	for {
		if _, err := io.ReadFull(client, bytes); err != nil {
			return
		}
		if word := binary.LittleEndian.Uint64(bytes); word == jobRequest {
			binary.LittleEndian.PutUint64(bytes, job())
		} else {
			binary.LittleEndian.PutUint64(bytes, ^word)
		}
		must(client.Write(bytes))
	}
}

func serve(job func() uint64) {
	listener := must(net.FileListener(os.NewFile(listenerDescriptor, "listener")))
	for {
		client, err := listener.Accept()
		if errors.Is(err, syscall.EINVAL) {
			return
		}
		go converse(must(client, err), job)
	}
}
