using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using DryadNet;

// Prints the version of .NET that ran a vertex, and then each query whose answer is not that of LINQ to Objects.
var watcher = new SpillWatcher();
DryadOptions options = args is ["spill"]
    ? new()
    {
        MemoryBytes = 256 << 10,
        Parallelism = 2,
        Progress = watcher,
    }
    : new();
using DryadContext context = DryadContext.Create(options: options);
Console.WriteLine($"Vertices ran on {context.Range(0, 1).Select(_ => Environment.Version.Major).Single()}.");

Item[] left = [new(1, "a"), new(2, null), new(3, "B"), new(4, "c"), new(5, "a")];
Item[] right = [new(6, "x"), new(7, "a"), new(8, null), new(9, "b"), new(10, "a"), new(11, "y"), new(12, "x"), new(13, null)];
StringComparer anyCase = StringComparer.OrdinalIgnoreCase;
Dictionary<string, Func<IQueryable<Item>, IQueryable<Item>, IEnumerable<object>>> queries = new()
{
    ["Join"] = (a, b) => Boxed(a.Join(b, x => x.Key, y => y.Key)),
    ["LeftJoin"] = (a, b) => Boxed(a.LeftJoin(b, x => x.Key, y => y.Key, anyCase)),
    ["RightJoin"] = (a, b) => Boxed(a.RightJoin(b, x => x.Key, y => y.Key)),
    ["GroupJoin"] = (a, b) => a.GroupJoin(b, x => x.Key, y => y.Key).AsEnumerable().Select(g => $"{g.Key}: {string.Join(' ', g)}"),
    ["GroupJoin, counted"] = (a, b) => Boxed(a.GroupJoin(b, x => x.Key, y => y.Key).Select(g => g.Key.Id + (10 * g.Count()))),
    ["FullJoin"] = (a, b) => Boxed(a.FullJoin(b, x => x.Key, y => y.Key)),
    ["FullJoin of a collection"] = (a, _) => a.FullJoin(right, x => x.Key, y => y.Key, (x, y) => $"{x} {y}", anyCase),
    ["FullJoin of values"] = (a, b) => Boxed(a.Select(x => x.Id).FullJoin(b.Select(y => y.Id - 2), x => x, y => y)),
    ["In a lambda"] = (a, b) => Boxed(a.Select(x => a.FullJoin(b, l => l.Key, r => r.Key, null).Count(pair => pair.Outer == x))),
};
if (args is ["spill"])
{
    left = [.. left, .. Enumerable.Range(100, 5000).Select(i => new Item(i, $"key {i / 2}"))];
    right = [.. right, .. Enumerable.Range(2600, 5000).Select(i => new Item(i, $"key {i / 2}"))];
    queries.Remove("In a lambda");
}

foreach ((string name, var query) in queries)
{
    string expected = string.Join(", ", query(left.AsQueryable(), right.AsQueryable()));
    string actual = string.Join(", ", query(context.From(left, 2), context.From(right, 3)));
    if (actual != expected)
    {
        Console.WriteLine($"{name} gave {actual}, not {expected}");
    }
}

// It throws at an overload that DryadNet does not know.
MethodInfo find = Type.GetType("DryadNet.Planner.Translation.OperatorTable, DryadNet.Planner").GetMethod("Of");
Array.ForEach(typeof(Queryable).GetMethods(BindingFlags.Public | BindingFlags.Static), method => find.Invoke(null, [method]));

if (watcher.HasSpilled)
{
    Console.WriteLine("Jobs spilled.");
}

if (args is ["fail"])
{
    try
    {
        _ = context.Range(0, 1).Sum(n => 1 / n);
    }
    catch (DryadJobException error)
    {
        Console.WriteLine(error.Message);
    }
}

static IEnumerable<object> Boxed<T>(IEnumerable<T> rows) => rows.Select(row => (object)row);

internal sealed record Item(int Id, string Key);

internal sealed class SpillWatcher : IProgress<JobStatus>
{
    public bool HasSpilled { get; private set; }

    public void Report(JobStatus value) => HasSpilled |= value.BytesSpilled > 0;
}
