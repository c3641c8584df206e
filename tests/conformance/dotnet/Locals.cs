// Parallel.For: when thread-local state is made and finished.
namespace Conformance;

internal static partial class Scenarios
{
    private static readonly Counter Inits = new(), Finishes = new(), Moved = new();

    public static void Locals(string action)
    {
        Interrupt(action, _ => { });
        Note("inits", Inits.Value);
        Note("finishes", Finishes.Value);
        Note("on_another_thread", Moved.Value);
    }

    public static void LocalInitFails()
    {
        Counter tries = new();
        NoteLoop(() => Parallel.For(0, 10, Limited(2),
            () => tries.Add() == 1 ? MakeLocal() : throw new FailureException(FailureStatus),
            (_, state, local) =>
            {
                Until(() => state.ShouldExitCurrentIteration);
                return local;
            }, FinishLocal));
        Note("tries", tries.Value);
        Note("finishes", Finishes.Value);
    }

    // The loop lasts until a pool thread has spent 400 ms in it.
    public static void LocalLifetime()
    {
        Counter offCaller = new();
        NoteLoop(() => Parallel.For(0, 1_000_000, Limited(2), MakeLocal, (_, state, local) =>
        {
            Thread.Sleep(1);
            if (!OnCaller && offCaller.Add() == 400)
            {
                state.Stop();
            }
            return local;
        }, FinishLocal));
        Note("made_again", Inits.Value > 2);
    }

    // The first lane to finish waits a second for the other to join it.
    public static void LocalOverlap()
    {
        Counter met = new();
        NoteLoop(() => Parallel.For(0, 2, Limited(2), MakeLocal, (_, _, local) =>
        {
            met.Meet(2);
            return local;
        }, _ =>
        {
            Bodies.Enter();
            SpinWait.SpinUntil(() => Bodies.Started >= 2, PatienceMs);
            Bodies.Leave();
        }));
        Note("finishing_at_once", Bodies.Peak);
    }

    private static Thread MakeLocal()
    {
        Inits.Add();
        return Thread.CurrentThread;
    }

    private static void FinishLocal(Thread maker)
    {
        Finishes.Add();
        Moved.Add(maker == Thread.CurrentThread ? 0 : 1);
    }
}
