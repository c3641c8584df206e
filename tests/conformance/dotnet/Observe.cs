// What scenarios share: latches, counters, and the words in which they report.
namespace Conformance;

internal sealed class FailureException(long status) : Exception
{
    public long Status { get; } = status;
}

/// <summary>A count that threads add to and wait on.</summary>
internal sealed class Counter
{
    private int count;

    public int Value => Volatile.Read(ref count);

    public int Add(int amount = 1) => Interlocked.Add(ref count, amount);

    public void Await(int target) => Until(() => Value >= target);

    public void Meet(int parties)
    {
        Add();
        Await(parties);
    }
}

/// <summary>Counts bodies as they start and end, and the most in progress at once.</summary>
internal sealed class Gauge
{
    private readonly List<long> order = [];

    public int Started { get; private set; }

    public int Ended { get; private set; }

    public int Peak { get; private set; }

    public string Order => string.Join(",", order);

    /// <summary>The two indices that started at this position and the next, the lower first.</summary>
    public string Pair(int position) => string.Join("+", order.GetRange(position, 2).Order());

    public void Enter(long index = 0)
    {
        lock (order)
        {
            order.Add(index);
            Peak = Math.Max(Peak, ++Started - Ended);
        }
    }

    public void Leave()
    {
        lock (order)
        {
            Ended++;
        }
    }

    /// <summary>Waits until that many have been in progress, and lingers in case more would start.</summary>
    public void LeaveAfterPeak(int peak)
    {
        Until(() => Peak >= peak);
        Thread.Sleep(LingerMs);
        Leave();
    }
}

/// <summary>The thread pool, with a count of the loop's lanes that have not ended.</summary>
internal sealed class LaneWatcher : TaskScheduler
{
    public Counter Live { get; } = new();

    protected override IEnumerable<Task> GetScheduledTasks() => [];

    protected override void QueueTask(Task task)
    {
        Live.Add();
        ThreadPool.QueueUserWorkItem(_ => Run(task));
    }

    protected override bool TryExecuteTaskInline(Task task, bool taskWasPreviouslyQueued)
    {
        if (taskWasPreviouslyQueued)
        {
            return false;
        }
        Live.Add();
        Run(task);
        return true;
    }

    private void Run(Task task)
    {
        TryExecuteTask(task);
        Live.Add(-1);
    }
}

internal static class Observe
{
    public const int FailureStatus = 7;

    /// <summary>Orders nothing: it gives a loop that is wrong the time to show it.</summary>
    public const int LingerMs = 20;

    /// <summary>How long to wait for something that one side never does.</summary>
    public const int PatienceMs = 1000;

    public static Thread? MainThread { get; set; }

    public static CancellationTokenSource Source { get; } = new();

    public static Gauge Bodies { get; } = new();

    public static bool OnCaller => Thread.CurrentThread == MainThread;

    public static ParallelOptions Limited(int limit, TaskScheduler? scheduler = null) => new()
    {
        MaxDegreeOfParallelism = limit,
        CancellationToken = Source.Token,
        TaskScheduler = scheduler ?? TaskScheduler.Default,
    };

    public static void Until(Func<bool> condition) => SpinWait.SpinUntil(condition);

    public static async Task UntilAsync(Func<bool> condition)
    {
        while (!condition())
        {
            await Task.Delay(1);
        }
    }

    public static void Act(string action, ParallelLoopState? state)
    {
        Action act = action switch
        {
            "break" => state!.Break,
            "stop" => state!.Stop,
            "cancel" => Source.Cancel,
            "fail" => () => throw new FailureException(FailureStatus),
            "claim_cancelled" => () => throw new OperationCanceledException(),
            _ => throw new ArgumentException($"no action named {action}"),
        };
        act();
    }

    public static void Note(string key, object value) =>
        Console.WriteLine($"{key}={(value is bool flag ? (flag ? "yes" : "no") : value)}");

    public static string Describe(Exception failure) => failure switch
    {
        AggregateException all => Describe(all.InnerExceptions[0]),
        FailureException own => $"failed:{own.Status}",
        OperationCanceledException => "failed:cancellation",
        _ => $"failed:{failure.GetType().Name}",
    };

    /// <summary>Runs a loop, notes how it ended, and returns the statuses of its failures.</summary>
    public static long[] NoteLoop(Func<ParallelLoopResult> loop, string key = "loop") => NoteOutcome(key, () =>
    {
        ParallelLoopResult result = loop();
        return result.IsCompleted ? "completed"
            : result.LowestBreakIteration is long lowest ? $"broke:{lowest}" : "stopped";
    });

    /// <summary>The same for the forms that have no result.</summary>
    public static long[] NoteCall(Action call) => NoteOutcome("loop", () =>
    {
        call();
        return "completed";
    });

    private static long[] NoteOutcome(string key, Func<string> run)
    {
        try
        {
            Note(key, run());
        }
        catch (ArgumentOutOfRangeException)
        {
            Note(key, "refused");
        }
        catch (OperationCanceledException)
        {
            Note(key, "cancelled");
        }
        catch (FailureException failure)
        {
            Note(key, Describe(failure));
        }
        catch (AggregateException all)
        {
            Note(key, Describe(all));
            return [.. all.InnerExceptions.OfType<FailureException>().Select(failure => failure.Status)];
        }
        return [];
    }
}
