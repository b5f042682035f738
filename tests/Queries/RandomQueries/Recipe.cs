using System.Collections.Immutable;
using System.Linq.Expressions;
using System.Reflection;

namespace DryadNet.Tests.RandomQueries;

/// <summary>A random query as data. Any operator fits after any other, so leaving steps out gives another valid query.</summary>
/// <param name="Seed">Chooses the source, and the key that most steps use, so that the optimizer finds keys that match.</param>
/// <param name="Steps">Each names a method of <see cref="Step{T, TKey, TOut}"/>. Only the last may close the query.</param>
internal sealed record Recipe(int Seed, ImmutableList<(string Name, int Seed)> Steps)
{
    private static readonly ILookup<Type, string> Names = typeof(Step<,,>)
        .GetMethods(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly)
        .OrderBy(method => method.Name, StringComparer.Ordinal)
        .ToLookup(method => method.ReturnType, method => method.Name);

    // The operators that the optimizer has most to say about come up more often.
    private static readonly string[] Operators =
    [
        .. Names[typeof(Flow)],
        "Where",
        "SelectPair",
        "OrderBy",
        "OrderBy",
        "GroupAndAggregate",
        "GroupAndAggregate",
        "Join",
        "Join",
        "Partition",
        "Subquery",
    ];

    private static readonly string[] Closers = [.. Names[typeof(object)]];

    /// <summary>Only closing operators throw, such as First of nothing.</summary>
    public bool MayThrow => Steps.Any(step => Closers.Contains(step.Name));

    public static Recipe Random(int seed)
    {
        var random = new Random(seed);
        IEnumerable<string> names =
        [
            .. random.GetItems(Operators, random.Next(1, 7)),
            .. random.GetItems(Closers, random.Next(4) == 0 ? 1 : 0),
        ];
        return new(random.Next(), [.. names.Select(name => (name, random.Next()))]);
    }

    /// <summary>Builds the query, runs it, and gives its outcome with no more order than is specified.</summary>
    public Outcome Run(Input input, Sources sources, Action<IQueryable>? built = null)
    {
        Flow? flow = null;
        object? result = null;
        Outcome building = Outcome.Of(() =>
        {
            result = flow = Source(input, sources);
            foreach ((string name, int seed) in Steps)
            {
                result = Apply(flow, name, new Random(seed), input, sources);
                flow = result as Flow ?? flow;
                built?.Invoke(flow.Query);
            }

            return result is Flow ? null : result;
        });
        return building.Error is null && result is Flow ? Outcome.Of(() => flow!.Query, flow!.Order != Order.Unspecified) : building;
    }

    public override string ToString() => string.Join(" ", Steps.Select(step => step.Name));

    private Flow Source(Input input, Sources sources) =>
        (Seed % 8) switch
        {
            0 => Flow.Of(sources.Lines("main.txt", [.. input.Main.Select(n => Kinds.Word(n) ?? "")]), Kinds.Text, Order.Specified),
            1 => Flow.Of(sources.Range(-2, input.Main.Length).Select(n => (int)n), Kinds.Int, Order.Specified),
            _ => Kinds.All[Seed / 8 % Kinds.All.Length].Source(input.Main, sources),
        };

    private object? Apply(Flow flow, string name, Random random, Input input, Sources sources)
    {
        var keyChoice = new Random(random.Next(3) == 0 ? random.Next() : Seed);
        ParameterExpression element = Expression.Parameter(flow.Kind.Type, "x");
        (LambdaExpression? key, Kind keyKind) = keyChoice.Next(5) switch
        {
            0 or 1 => (null, Kinds.All[keyChoice.Next(Kinds.All.Length)]),
            > 2 when flow.Kind.Members.Count > 0 => flow.Kind.Members[keyChoice.Next(flow.Kind.Members.Count)],
            _ => (Expression.Lambda(element, element), flow.Kind),
        };
        Kind outKind = Kinds.All[random.Next(Kinds.All.Length)];
        Type type = typeof(Step<,,>).MakeGenericType(flow.Kind.Type, keyKind.Type, outKind.Type);
        object step = Activator.CreateInstance(type, flow, keyKind, key, outKind, keyChoice.Next(), random, input, sources)!;
        return type.GetMethod(name)!.Invoke(step, BindingFlags.DoNotWrapExceptions, null, null, null);
    }
}
