// Parallel.For: loops that end early, by Break, Stop, failure or cancellation.
namespace Conformance;

internal static partial class Scenarios
{
    private static readonly int[] Visits = new int[10];

    public static void BreakHighFirst()
    {
        TwoLanes((index, state) =>
        {
            if (index is 0 or 3)
            {
                Until(() => state.LowestBreakIteration.HasValue);
            }
            if (index is 3 or 5)
            {
                state.Break();
            }
        });
        Note("visits_to_3", string.Join(",", Visits[..4]));
    }

    public static void BreakLowFirst()
    {
        TwoLanes((index, state) =>
        {
            if (index == 5)
            {
                Until(() => state.ShouldExitCurrentIteration);
            }
            if (index is 3 or 5)
            {
                state.Break();
            }
        });
        Note("visits_to_3", string.Join(",", Visits[..4]));
    }

    public static void BreakAbove()
    {
        TwoLanes((index, state) =>
        {
            if (index == 0)
            {
                Until(() => state.LowestBreakIteration.HasValue);
                Note("0_should_exit", state.ShouldExitCurrentIteration);
            }
            if (index == 5)
            {
                state.Break();
            }
        });
        Note("visits_to_5", string.Join(",", Visits[..6]));
    }

    // Indices 1 to 4 last until the token is cancelled, so two lanes cannot run them all.
    public static void BreakCutShort()
    {
        TwoLanes((index, state) =>
        {
            if (index == 5)
            {
                state.Break();
            }
            else if (index == 0)
            {
                Until(() => state.LowestBreakIteration.HasValue);
                Source.Cancel();
            }
            else
            {
                Until(() => state.ShouldExitCurrentIteration);
            }
        });
    }

    public static void Last(string action)
    {
        NoteLoop(() => Parallel.For(0, 10, Limited(1), (index, state) =>
        {
            Bodies.Enter(index);
            if (index == 9)
            {
                Act(action, state);
            }
        }));
        Note("bodies", Bodies.Started);
    }

    public static void Stop()
    {
        Interrupt("stop", _ => { });
        Note("at_most_one_more", Bodies.Started <= 3);
    }

    public static void Inner(string action) => Interrupt(action, _ =>
    {
        Counter ran = new();
        NoteLoop(() => Parallel.For(0, 100, _ => ran.Add()), "inner");
        Note("inner_bodies", ran.Value);
    });

    public static void ShouldExit(string action)
    {
        Counter asked = new();
        TwoLanes((index, state) =>
        {
            if (index == 5)
            {
                Note("before", state.ShouldExitCurrentIteration);
                asked.Add();
                Note("after", SpinWait.SpinUntil(() => state.ShouldExitCurrentIteration, 5 * PatienceMs));
            }
            if (index == 0)
            {
                asked.Await(1);
                Act(action, state);
            }
        });
    }

    public static void Sequence(string first, string second) => Interrupt(first, state => Act(second, state));

    public static void Drain(string action)
    {
        Counter ended = new();
        Interrupt(action, _ =>
        {
            Thread.Sleep(LingerMs);
            ended.Add();
        });
        Note("running_body_ended", ended.Value == 1);
        Note("bodies", Bodies.Started);
    }

    // Indices 2, 0 and 1 fail in turn, each once the loop has dealt with the one before.
    public static void FailureOrder()
    {
        LaneWatcher lanes = new();
        Counter met = new();
        long[] reported = NoteLoop(() => Parallel.For(0, 3, Limited(3, lanes), index =>
        {
            met.Meet(3);
            Until(() => 3 - lanes.Live.Value == (index + 1) % 3);
            throw new FailureException(10 + index);
        }));
        Note("reported", string.Join(",", reported));
    }

    /// <summary>Runs 0..10 on two lanes, whose first bodies, 0 and 5, meet before they go on.</summary>
    private static void TwoLanes(Action<int, ParallelLoopState> body)
    {
        Counter met = new();
        NoteLoop(() => Parallel.For(0, 10, Limited(2), MakeLocal, (index, state, local) =>
        {
            Bodies.Enter(index);
            Interlocked.Increment(ref Visits[index]);
            met.Meet(2);
            body(index, state);
            return local;
        }, FinishLocal));
    }

    /// <summary>Index 0 takes the action. Index 5 goes on once the loop has seen it.</summary>
    private static void Interrupt(string action, Action<ParallelLoopState> afterwards) => TwoLanes((index, state) =>
    {
        if (index == 0)
        {
            Act(action, state);
        }
        if (index == 5)
        {
            Until(() => state.ShouldExitCurrentIteration);
            afterwards(state);
        }
    });
}
