// The workloads of bench/harness/traffic.h, at the same sizes.

package main

import (
	"fmt"
	"sync"
	"time"
)

const transfers, workTransfers, stepsInMicrosecond = 400000, 40000, 1100

type queue interface {
	send(item int64)
	receive() int64
}

type channel chan int64

func (c channel) send(item int64) { c <- item }
func (c channel) receive() int64  { return <-c }

// For a capacity of 1 or more.
type conditionQueue struct {
	mutex            sync.Mutex
	hasRoom, hasItem sync.Cond
	sent, received   int
	items            []int64
}

func (q *conditionQueue) send(item int64) {
	q.mutex.Lock()
	for q.sent-q.received == len(q.items) {
		q.hasRoom.Wait()
	}
	q.items[q.sent%len(q.items)] = item
	q.sent++
	q.mutex.Unlock()
	q.hasItem.Signal()
}

func (q *conditionQueue) receive() int64 {
	q.mutex.Lock()
	for q.sent == q.received {
		q.hasItem.Wait()
	}
	item := q.items[q.received%len(q.items)]
	q.received++
	q.mutex.Unlock()
	q.hasRoom.Signal()
	return item
}

func newQueue(capacity int) queue {
	if variant != "conditions" {
		return make(channel, capacity)
	}
	verify(capacity > 0)
	q := &conditionQueue{items: make([]int64, capacity)}
	q.hasRoom.L, q.hasItem.L = &q.mutex, &q.mutex
	return q
}

//go:noinline
func computeSteps(steps int) (state uint64) {
	for ; steps > 0; steps-- {
		state = state*6364136223846793005 + 1442695040888963407
	}
	return state
}

// A task has the queues of all, and its own index.
type trafficTask func(queues []queue, self int, rounds int64)

func passRoundRing(queues []queue, self int, rounds int64) {
	own, next := queues[self], queues[(self+1)%len(queues)]
	for lap := int64(0); lap < rounds; lap++ {
		if self == 0 {
			next.send(lap)
		}
		verify(own.receive() == lap)
		if self != 0 {
			next.send(lap)
		}
	}
}

func sendToFirst(queues []queue, self int, rounds int64) {
	senders, sum := int64(len(queues)-1), int64(0)
	for number := int64(0); self != 0 && number < rounds; number++ {
		queues[0].send(number)
	}
	for left := senders * rounds; self == 0 && left > 0; left-- {
		sum += queues[0].receive()
	}
	verify(self != 0 || sum == senders*rounds*(rounds-1)/2)
}

func sendFromFirst(queues []queue, self int, rounds int64) {
	for number := int64(0); self == 0 && number < int64(len(queues)-1)*rounds; number++ {
		queues[0].send(number)
	}
	for left, last := rounds, int64(-1); self != 0 && left > 0; left-- {
		number := queues[0].receive()
		verify(number > last)
		last = number
	}
}

func requestOrAnswer(queues []queue, self int, rounds int64) {
	for left := rounds; self != 0 && left > 0; left-- {
		queues[0].send(int64(self))
		verify(queues[self].receive() == int64(-self))
	}
	for left := int64(len(queues)-1) * rounds; self == 0 && left > 0; left-- {
		client := queues[0].receive()
		queues[client].send(-client)
	}
}

func chainWith(steps int) trafficTask {
	return func(queues []queue, self int, rounds int64) {
		for number := int64(0); number < rounds; number++ {
			verify(self == 0 || queues[self].receive() == number)
			if steps > 0 {
				verify(computeSteps(steps) != 0)
			}
			if self+1 < len(queues) {
				queues[self+1].send(number)
			}
		}
	}
}

func timeTraffic(task trafficTask, tasks, capacity int, links, total int64) int64 {
	rounds, queues := scaled(total/links), make([]queue, tasks)
	for i := range queues {
		queues[i] = newQueue(capacity)
	}
	var running sync.WaitGroup
	start := time.Now()
	running.Add(tasks)
	for i := range queues {
		go func(self int) {
			task(queues, self, rounds)
			running.Done()
		}(i)
	}
	running.Wait()
	report("time", nanosecondsSince(start)/float64(links*rounds), "ns/item")
	return links * rounds
}

// Adds the workload of this name, if it is one of these.
func offerTraffic(name string) {
	for _, kind := range []struct {
		name         string
		task         trafficTask
		total, extra int64 // the second is how many more tasks there are than links
	}{
		{"ring", passRoundRing, transfers, 0},
		{"fan_in", sendToFirst, transfers, 1},
		{"fan_out", sendFromFirst, transfers, 1},
		{"requests", requestOrAnswer, transfers / 2, 1},
		{"stages", chainWith(0), transfers, 1},
		{"work", chainWith(stepsInMicrosecond), workTransfers, 1},
	} {
		kind, tasks, capacity := kind, 0, 0
		if _, err := fmt.Sscanf(name, kind.name+"_%d_%d", &tasks, &capacity); err == nil && tasks >= 2 {
			workloads[name] = func() int64 {
				return timeTraffic(kind.task, tasks, capacity, int64(tasks)-kind.extra, kind.total)
			}
		}
	}
}
