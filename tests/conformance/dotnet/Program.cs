// Runs one scenario through real .NET and prints what it observed. The scenario `slow_index` is
// the method SlowIndex, and has a twin in ../weir. Each gets a process of its own.
global using static Conformance.Observe;

using System.Globalization;
using System.Reflection;

namespace Conformance;

internal static partial class Scenarios
{
    public static void Version() => Console.WriteLine(Environment.Version);
}

internal static class Program
{
    private static void Main(string[] args)
    {
        MainThread = Thread.CurrentThread;
        MethodInfo scenario = typeof(Scenarios).GetMethod(
            args[0].Replace("_", ""), BindingFlags.Public | BindingFlags.Static | BindingFlags.IgnoreCase)
            ?? throw new ArgumentException($"no scenario named {args[0]}");
        // The pool adds threads slowly. One scenario shows that; the rest need theirs at once.
        if (scenario.Name != nameof(Scenarios.Sleepers))
        {
            ThreadPool.SetMinThreads(16, 1);
        }
        scenario.Invoke(null, [.. scenario.GetParameters().Select((parameter, position) =>
            Convert.ChangeType(args[position + 1], parameter.ParameterType, CultureInfo.InvariantCulture))]);
    }
}
