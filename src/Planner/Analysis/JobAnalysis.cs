using System.Diagnostics;
using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// Finds what a job's code needs of the client's process besides its captured values, and refuses code whose answer would depend on where
/// it runs. What a method does is worked out once for each process. The values are read anew for each job.
/// </summary>
internal sealed class JobAnalysis
{
    private readonly Dictionary<Expression, List<Flow>> _results = new(ReferenceEqualityComparer.Instance);
    private readonly List<Change> _changes = [];
    private readonly JobCode _code;

    public JobAnalysis(JobCode code, IEnumerable<object?> captures, IReadOnlyCollection<Type> columns, IReadOnlyList<string> extraFiles)
    {
        long started = Stopwatch.GetTimestamp();
        _code = code;
        var reach = new Reach();
        var values = new JobValues(reach, columns);
        List<(Expression Operator, string Origin, LambdaFlow Flow)> lambdas = [];
        foreach ((Expression node, string origin, Expression tree) in code.Trees)
        {
            var flow = new LambdaFlow(tree, reach);
            lambdas.Add((node, origin, flow));
            _changes.AddRange(flow.Changes);
            _results[node] = [.. _results.GetValueOrDefault(node) ?? [], flow.Result];
        }

        foreach (Type column in columns)
        {
            reach.Expose(column);
        }

        foreach (object? captured in captures.Select(Storage.UserValues.In))
        {
            values.AddCaptured(captured);
        }

        code.Collections.ForEach(collection => values.AddRows(collection.Items, collection.Element));
        List<StaticValue> statics = new JobStatics(reach, values, _changes).Collect(code.NamedInstances.Concat(values.InstancesForRows));
        var shared = new SharedState(reach, _changes, [.. code.Collections.ConvertAll(collection => collection.Element)]);
        foreach ((Expression node, string origin, LambdaFlow flow) in lambdas)
        {
            shared.Check(node, origin, flow);
            Refusals.Check(origin, flow, reach);
        }

        Refusals.CheckTreeNodes(columns, reach);
        Refusals.CheckPrincipal(reach);
        Refusals.CheckTypeDescriptor(reach);
        TestedFiles.Check(code, lambdas.Select(lambda => lambda.Flow), reach, extraFiles);
        if (reach.Methods.Any(method => method.Name == nameof(Assembly.GetEntryAssembly)))
        {
            statics.Insert(0, EntryAssembly.Here);
        }

        UsesConsole = reach.Methods.Any(method => method.DeclaringType!.FullName == "System.Console");
        Counters = values.Counters;
        Tokens = values.Tokens;
        Surroundings = new JobSurroundings
        {
            Statics = statics.FindAll(value => !value.Place.IsPerThread),
            PerThread = statics.FindAll(value => value.Place.IsPerThread),
            OtherCultures = [.. values.Cultures],
            Counters = [.. values.Counters.Select(counter => counter.Name).Distinct()],
            WorkerLocals = values.WorkerLocals,
        };
        Elapsed = Stopwatch.GetElapsedTime(started);
    }

    public TimeSpan Elapsed { get; }

    public bool UsesConsole { get; }

    public JobSurroundings Surroundings { get; }

    public IReadOnlyCollection<DryadCounter> Counters { get; }

    /// <summary>The tokens that the job's code holds. Workers cannot see one being cancelled, so that cancels the job.</summary>
    public IReadOnlyCollection<CancellationToken> Tokens { get; }

    /// <summary>Watches what LINQ would still be reading while a loop goes through the query's result.</summary>
    public LoopGuard GuardFor(Expression query) =>
        new(
            _code
                .LazyOperators(query)
                .SelectMany(call =>
                    _code.VariablesOf(call).Concat((_results.GetValueOrDefault(call) ?? []).SelectMany(result => result.From))
                )
                .Where(place => place.Root is CapturedValue or FieldInfo && !place.IsPerThread && !IsChangedByJob(place))
                .Distinct()
        );

    /// <summary>Whether it is a cache. A variable and the value that was captured from it are different places with one object.</summary>
    private bool IsChangedByJob(Place place) =>
        _changes.Exists(change =>
            change.IsWrite
            && (
                change.Target.IsWithin(place)
                || place.IsWithin(change.Subject)
                || (place.Field is not null && place.Field == change.Target.Field)
                || (change.Target.IsItem && change.Subject.Values().Intersect(place.Values(), ReferenceEqualityComparer.Instance).Any())
            )
        );
}
