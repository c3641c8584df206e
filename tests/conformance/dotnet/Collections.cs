// Parallel.ForEach over an array, and Parallel.Invoke over a list of actions.
namespace Conformance;

internal static partial class Scenarios
{
    public static void EachSum(int count)
    {
        long total = 0;
        NoteLoop(() => Parallel.ForEach(Items(count), () => 0L, (item, _, sum) => sum + item,
            sum => Interlocked.Add(ref total, sum)));
        Note("sum", total);
    }

    // One item in every 1,009 matches.
    public static void EachFind(string action, int count)
    {
        NoteLoop(() => Parallel.ForEach(Items(count), Limited(4), (item, state) =>
        {
            if (item == 500)
            {
                Act(action, state);
            }
        }));
    }

    public static void Invoke(int count)
    {
        NoteCall(() => Parallel.Invoke(Limited(3), Actions(count, _ => Bodies.LeaveAfterPeak(3))));
        Note("peak", Bodies.Peak);
        Note("ended", Bodies.Ended);
    }

    public static void InvokeFailures()
    {
        long[] reported = NoteCall(() => Parallel.Invoke(Limited(1), Actions(10, position =>
        {
            if (position % 3 == 1)
            {
                throw new FailureException(10 + position);
            }
        })));
        Note("reported", string.Join(",", reported));
        Note("order", Bodies.Order);
    }

    public static void InvokeCancelled(int after)
    {
        void CancelWhenDue()
        {
            if (Bodies.Started == after)
            {
                Source.Cancel();
            }
        }
        CancelWhenDue();
        NoteCall(() => Parallel.Invoke(Limited(1), Actions(10, _ => CancelWhenDue())));
        Note("actions", Bodies.Started);
    }

    private static int[] Items(int count) => [.. Enumerable.Range(0, count).Select(index => index * 37 % 1009)];

    private static Action[] Actions(int count, Action<int> action) =>
        [.. Enumerable.Range(0, count).Select<int, Action>(position => () =>
        {
            Bodies.Enter(position);
            action(position);
        })];
}
