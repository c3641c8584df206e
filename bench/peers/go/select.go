// The workloads on select. The sizes are those of bench/harness/sync.c.

package main

import "time"

const selectChannels, selectCapacity = 4, 64

type fan [selectChannels]chan int64

func init() {
	workloads["select"] = fanIn
	workloads["select_ready"] = sendAndSelect
}

func newFan() (channels fan) {
	for i := range channels {
		channels[i] = make(chan int64, selectCapacity)
	}
	return channels
}

func (channels *fan) selectOne() (number int64) {
	select {
	case number = <-channels[0]:
	case number = <-channels[1]:
	case number = <-channels[2]:
	case number = <-channels[3]:
	}
	return number
}

func reportSum(start time.Time, sum, count, senders int64) int64 {
	report("time", nanosecondsSince(start)/float64(senders*count), "ns/item")
	verify(sum == senders*count*(count-1)/2)
	return senders * count
}

func fanIn() int64 {
	each, sum, start, channels := scaled(200000), int64(0), time.Now(), newFan()
	for _, channel := range channels {
		go func(channel chan int64) {
			for number := int64(0); number < each; number++ {
				channel <- number
			}
		}(channel)
	}
	for left := selectChannels * each; left > 0; left-- {
		sum += channels.selectOne()
	}
	return reportSum(start, sum, each, selectChannels)
}

func sendAndSelect() int64 {
	count, sum, start, channels := scaled(1000000), int64(0), time.Now(), newFan()
	for number := int64(0); number < count; number++ {
		channels[number%selectChannels] <- number
		sum += channels.selectOne()
	}
	return reportSum(start, sum, count, 1)
}
