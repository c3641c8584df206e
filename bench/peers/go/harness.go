// What bench/harness does for the other peers. Calling it through cgo would slow Go down.

package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func verify(condition bool) {
	if !condition {
		panic("a result is wrong")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func scale() float64 {
	if text, found := os.LookupEnv("BENCH_SCALE"); found {
		return must(strconv.ParseFloat(text, 64))
	}
	return 1
}

func scaled(count int64) int64 {
	return int64(math.Max(1, math.Round(float64(count)*scale())))
}

func nanosecondsSince(start time.Time) float64 {
	return float64(time.Since(start))
}

func cpuNanoseconds() float64 {
	var usage syscall.Rusage
	verify(syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil)
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

func statusBytes(field string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), field)
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024
}

func report(metric string, value float64, unit string) {
	fmt.Printf("%s %.6g %s\n", metric, value, unit)
}
