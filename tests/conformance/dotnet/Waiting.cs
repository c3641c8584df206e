// Bodies that wait: in Parallel.For, in ForAsync (the form "loop") and in ForEachAsync ("group").
namespace Conformance;

internal static partial class Scenarios
{
    // No wait ever ends, so a loop that waited for its bodies would show as hung.
    public static void AsyncBody()
    {
        NoteLoop(() => Parallel.For(0, 100, Limited(2), async index =>
        {
            Bodies.Enter(index);
            await Task.Delay(Timeout.Infinite);
            Bodies.Leave();
        }));
        Note("peak", Bodies.Peak);
        Note("ended", Bodies.Ended);
    }

    public static void AsyncBodyFails()
    {
        AppDomain.CurrentDomain.UnhandledException +=
            (_, unhandled) => Note("unhandled", Describe((Exception)unhandled.ExceptionObject));
        Parallel.For(0, 100, Limited(2), async index =>
        {
            await Task.Delay(1);
            if (index == 50)
            {
                Act("fail", null);
            }
        });
        Thread.Sleep(Timeout.Infinite);
    }

    public static void WaitingLimit(string form)
    {
        RunWaiting(form, 200, 50, (index, _) => WaitForPeak(index, 50));
        Note("peak", Bodies.Peak);
        Note("ended", Bodies.Ended);
    }

    public static void WaitingOrder(string form)
    {
        RunWaiting(form, 10, 1, (index, _) => WaitForPeak(index, 1));
        Note("peak", Bodies.Peak);
        Note("order", Bodies.Order);
    }

    public static void WaitingFirst(string form)
    {
        RunWaiting(form, 10, 2, (index, _) => WaitForPeak(index, 2));
        Note("first", Bodies.Pair(0));
    }

    public static void WaitingCancelled(string form)
    {
        Source.Cancel();
        RunWaiting(form, 10, 2, (index, _) => WaitForPeak(index, 1));
        Note("bodies", Bodies.Started);
    }

    // Index 0 takes the action while three other bodies wait for ever.
    public static void WaitingEnds(string form, string action)
    {
        Counter interrupted = new(), cleanedUp = new();
        RunWaiting(form, 100, 4, async (index, token) =>
        {
            Bodies.Enter(index);
            if (index == 0)
            {
                await UntilAsync(() => Bodies.Started >= 4);
                Act(action, null);
                return;
            }
            try
            {
                await Task.Delay(Timeout.Infinite, token);
            }
            catch (OperationCanceledException)
            {
                interrupted.Add();
                await Task.Delay(LingerMs, CancellationToken.None);
                cleanedUp.Add();
                throw;
            }
        });
        Note("bodies", Bodies.Started);
        Note("interrupted", interrupted.Value);
        Note("cleaned_up", cleanedUp.Value);
        Note("token_cancelled", Source.IsCancellationRequested);
    }

    public static void FailureThenCancel(string form) => RunWaiting(form, 2, 2, async (index, token) =>
    {
        await WaitForPeak(index, 2);
        await UntilAsync(() => index == 0 || token.IsCancellationRequested);
        Act(index == 0 ? "fail" : "cancel", null);
    });

    private static async ValueTask WaitForPeak(int index, int peak)
    {
        Bodies.Enter(index);
        await UntilAsync(() => Bodies.Peak >= peak);
        await Task.Delay(LingerMs);
        Bodies.Leave();
    }

    private static void RunWaiting(string form, int count, int limit, Func<int, CancellationToken, ValueTask> body) =>
        NoteCall(() => (form == "loop"
            ? Parallel.ForAsync(0, count, Limited(limit), body)
            : Parallel.ForEachAsync(Enumerable.Range(0, count), Limited(limit), body)).GetAwaiter().GetResult());
}
