// Goroutines. WORKERS is GOMAXPROCS. The sizes are those of bench/harness.
// Variant "locked" ties the submitter to a thread, which is as near as Go comes to an outside one.
// In variant "conditions" the queues of traffic.go use sync.Cond in place of channels.
package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"sort"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const fanout = 10

var counted atomic.Int64
var variant string

// Each workload returns how many operations it did.
var workloads = map[string]func() int64{
	"submit": submit, "roundtrip": roundtrip, "governor": governor, "yield": yield,
	"sleepers": sleepers, "skynet": skynet, "pingpong": pingpong,
}

func submit() int64 {
	count, done := scaled(1e6), make(chan struct{}, 1)
	task := func() {
		if counted.Add(1) == count {
			done <- struct{}{}
		}
	}
	start := time.Now()
	for i := int64(0); i < count; i++ {
		go task()
	}
	<-done
	report("time", nanosecondsSince(start)/float64(count), "ns/task")
	verify(counted.Load() == count)
	return count
}

func roundtrip() int64 {
	times, done := make([]float64, scaled(10000)), make(chan struct{}, 1)
	task := func() {
		counted.Add(1)
		done <- struct{}{}
	}
	for i := range times {
		start := time.Now()
		go task()
		<-done
		times[i] = nanosecondsSince(start)
		verify(counted.Load() == int64(i+1))
	}
	sort.Float64s(times)
	report("time", times[len(times)/2]/1e3, "us/trip")
	return int64(len(times))
}

// govern takes each permit before the spawn, so that no more than limit goroutines ever exist.
// It returns the nanoseconds that they took.
func govern(count int64, limit int, body func()) float64 {
	permits := make(chan struct{}, limit)
	task := func() {
		body()
		counted.Add(1)
		<-permits
	}
	start := time.Now()
	for i := int64(0); i < count; i++ {
		permits <- struct{}{}
		go task()
	}
	for i := 0; i < limit; i++ {
		permits <- struct{}{}
	}
	verify(counted.Load() == count)
	return nanosecondsSince(start)
}

func governor() int64 {
	count, cpu := scaled(100000), cpuNanoseconds()
	report("time", govern(count, 1000, func() { time.Sleep(time.Millisecond) })/1e6, "ms")
	report("cpu", (cpuNanoseconds()-cpu)/1e6, "ms")
	return count
}

func yield() int64 {
	count := scaled(1e6)
	report("time", govern(count, 100, runtime.Gosched)/float64(count), "ns/task")
	return count
}

func sleepers() int64 {
	footprint := func() float64 { return statusBytes("VmRSS:") + statusBytes("VmPTE:") }
	count, before := scaled(100000), footprint()
	for i := int64(0); i < count; i++ {
		go func() {
			counted.Add(1)
			time.Sleep(10 * time.Minute)
			counted.Add(1)
		}()
	}
	for counted.Load() < count {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(50 * time.Millisecond)
	verify(counted.Load() == count)
	report("footprint", (footprint()-before)/float64(count), "bytes/task")
	return count
}

func sumLeaves(first, leaves int64) (sum int64) {
	if leaves == 1 {
		return first
	}
	var parts [fanout]int64
	var children sync.WaitGroup
	children.Add(fanout)
	for i := int64(0); i < fanout; i++ {
		go func(i, share int64) {
			parts[i] = sumLeaves(first+i*share, share)
			children.Done()
		}(i, leaves/fanout)
	}
	children.Wait()
	for _, part := range parts {
		sum += part
	}
	return sum
}

func skynet() int64 {
	leaves := int64(math.Pow(fanout, math.Max(1, 6+math.Round(math.Log10(scale())))))
	run := func() { verify(sumLeaves(0, leaves) == leaves*(leaves-1)/2) }
	run()
	start := time.Now()
	run()
	report("time", nanosecondsSince(start)/float64(leaves), "ns/leaf")
	return 2 * leaves
}

func pingpong() int64 {
	rounds, there, back := scaled(200000), make(chan int64, 1), make(chan int64, 1)
	start := time.Now()
	go func() {
		for ball := range there {
			back <- ball + 1
		}
	}()
	ball := int64(0)
	for i := int64(0); i < rounds; i++ {
		there <- ball
		ball = <-back
	}
	close(there)
	report("time", nanosecondsSince(start)/float64(rounds), "ns/round")
	verify(ball == rounds)
	return rounds
}

func main() {
	if len(os.Args) > 1 {
		offerTraffic(os.Args[1])
	}
	if len(os.Args) == 4 {
		variant = os.Args[3]
	}
	isKnown := len(os.Args) == 3 || variant == "locked" || variant == "conditions"
	if !isKnown || (workloads[os.Args[1]] == nil && servers[os.Args[1]] == nil) {
		fmt.Fprintf(os.Stderr, "usage: %s WORKLOAD WORKERS [locked|conditions]\n", os.Args[0])
		os.Exit(2)
	}
	runtime.GOMAXPROCS(must(strconv.Atoi(os.Args[2])))
	if variant == "locked" {
		runtime.LockOSThread()
	}
	if job := servers[os.Args[1]]; job != nil {
		serve(job)
	} else {
		fmt.Println("work", workloads[os.Args[1]](), "operations")
	}
	report("memory", statusBytes("VmHWM:")/(1<<20), "MiB")
}
