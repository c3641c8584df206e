// Parallel.For: which indices run, where, and how many at a time.
using System.Collections.Concurrent;

namespace Conformance;

internal static partial class Scenarios
{
    public static void Empty(long begin, long end)
    {
        Counter inits = new();
        Source.Cancel();
        NoteLoop(() => Parallel.For(begin, end, Limited(2), () => inits.Add(), (index, _, local) =>
        {
            Bodies.Enter(index);
            return local;
        }, _ => { }));
        Note("bodies", Bodies.Started);
        Note("inits", inits.Value);
    }

    public static void Bounds(long begin)
    {
        int[] visits = new int[10];
        NoteLoop(() => Parallel.For(begin, begin + 10, index => Interlocked.Increment(ref visits[index - begin])));
        Note("visits", string.Join(",", visits));
    }

    public static void FullRange()
    {
        Counter met = new(), atStart = new(), nearMiddle = new();
        NoteLoop(() => Parallel.For(long.MinValue, long.MaxValue, Limited(2), (index, state) =>
        {
            atStart.Add(index == long.MinValue ? 1 : 0);
            nearMiddle.Add(index is > -1000 and < 1000 ? 1 : 0);
            met.Meet(2);
            state.Stop();
        }));
        Note("at_start", atStart.Value);
        Note("near_middle", nearMiddle.Value);
    }

    // Over ranges that tile, end^3 - begin^3 adds up to the same, wherever the cuts fall.
    public static void Tiles()
    {
        ulong width = 0, cubes = 0;
        NoteLoop(() => Parallel.ForEach(Partitioner.Create(long.MinValue, long.MaxValue), range =>
        {
            (ulong begin, ulong end) = ((ulong)range.Item1, (ulong)range.Item2);
            Interlocked.Add(ref width, end - begin);
            Interlocked.Add(ref cubes, (end * end * end) - (begin * begin * begin));
        }));
        Note("width", $"{width:x}");
        Note("cubes", $"{cubes:x}");
    }

    public static void Serial()
    {
        Counter onCaller = new();
        NoteLoop(() => Parallel.For(0, 10, Limited(1), index =>
        {
            Bodies.Enter(index);
            onCaller.Add(OnCaller ? 1 : 0);
        }));
        Note("order", Bodies.Order);
        Note("on_caller", onCaller.Value);
    }

    public static void Rounds()
    {
        Counter arrived = new();
        NoteLoop(() => Parallel.For(0, 10, Limited(2), index =>
        {
            Bodies.Enter(index);
            arrived.Await((arrived.Add() + 1) / 2 * 2);
            Thread.Sleep(LingerMs);
            Bodies.Leave();
        }));
        Note("peak", Bodies.Peak);
        for (int position = 0; position < Bodies.Started; position += 2)
        {
            Note("round", Bodies.Pair(position));
        }
    }

    public static void Caller()
    {
        Counter met = new(), onCaller = new();
        NoteLoop(() => Parallel.For(0, 2, Limited(2), _ =>
        {
            onCaller.Add(OnCaller ? 1 : 0);
            met.Meet(2);
        }));
        Note("on_caller", onCaller.Value);
    }

    public static void NestedLimits()
    {
        NoteLoop(() => Parallel.For(0, 4, Limited(2), _ => Parallel.For(0, 6, Limited(3), _ =>
        {
            Bodies.Enter();
            Bodies.LeaveAfterPeak(6);
        })));
        Note("peak", Bodies.Peak);
        Note("bodies", Bodies.Ended);
    }

    public static void NestedDeep()
    {
        Counter leaves = new();
        UseTwoThreads();
        NoteLoop(() => Task.Run(() =>
            Parallel.For(0, 8, _ => Parallel.For(0, 8, _ => Parallel.For(0, 8, _ => leaves.Add())))).Result);
        Note("bodies", leaves.Value);
    }

    public static void Limit(int limit) => NoteLoop(() => Parallel.For(0, 10, Limited(limit), _ => { }));

    // Index 3 lasts until the other lane has found nothing more to do.
    public static void SlowIndex()
    {
        LaneWatcher lanes = new();
        Counter met = new(), slowStarted = new(), done = new();
        NoteLoop(() => Parallel.For(0, 1000, Limited(2, lanes), index =>
        {
            if (index is 0 or 500)
            {
                met.Meet(2);
            }
            if (index == 500)
            {
                slowStarted.Await(1);
            }
            if (index == 3)
            {
                slowStarted.Add();
                Until(() => lanes.Live.Value == 1);
                Note("held_back", 999 - done.Value);
            }
            done.Add();
        }));
    }

    public static void Sleepers()
    {
        long deadline = Environment.TickCount64 + PatienceMs;
        NoteLoop(() => Parallel.For(0, 8, Limited(8), _ =>
        {
            Bodies.Enter();
            SpinWait.SpinUntil(() => Bodies.Peak == 8 || Environment.TickCount64 >= deadline);
            Bodies.Leave();
        }));
        Note("all_8_in_a_second", Bodies.Peak == 8);
    }

    // Both pool threads block until the loop returns, or for a second after its last body.
    public static void BlockedPool()
    {
        Counter blocked = new(), ran = new(), onCaller = new(), returned = new();
        UseTwoThreads();
        for (int thread = 0; thread < 2; thread++)
        {
            Task.Run(() =>
            {
                blocked.Add();
                ran.Await(100);
                SpinWait.SpinUntil(() => returned.Value > 0, PatienceMs);
                blocked.Add(-1);
            });
        }
        blocked.Await(2);
        NoteLoop(() => Parallel.For(0, 100, _ =>
        {
            onCaller.Add(OnCaller ? 1 : 0);
            ran.Add();
        }));
        Note("on_caller", onCaller.Value);
        Note("returned_while_blocked", blocked.Value == 2);
        returned.Add();
    }

    private static void UseTwoThreads()
    {
        if (!ThreadPool.SetMinThreads(2, 1) || !ThreadPool.SetMaxThreads(2, 2))
        {
            throw new InvalidOperationException("cannot limit the thread pool to two threads");
        }
    }
}
