using System.Collections.Immutable;
using System.Diagnostics;
using System.Reflection;
using DryadNet.Jobs;

namespace DryadNet.Planner;

/// <summary>A job as the planner leaves it: stages, the C# that they run, and what the client must do around them.</summary>
internal sealed class PlannedJob
{
    private readonly PlanPrinter _printer;
    private readonly bool _isProfiled;

    public PlannedJob(PlanGraph graph, JobCode code, bool isDistributed, DryadOptions options)
    {
        _isProfiled = options.ProfileOperators;
        var demand = new Demand(graph);
        var cutter = new StageCutter(graph);
        var assembly = new AssemblyWriter
        {
            IsProfiled = _isProfiled,
            Locations =
            [
                .. graph.Nodes.Where(node => node is ScanNode or ExchangeNode { Destination: ToSink }).Select(node => node.Origin),
            ],
        };
        Stages = [.. Write(cutter, assembly, demand, isDistributed)];
        ResultReader = graph.Roots is [ExchangeNode { Destination: ToClient } result]
            ? StageWriter.WriteResultReader(assembly, result, demand)
            : null;
        (Groups, Uploads, Source, References) = (cutter.Groups, cutter.Uploads, assembly.ToString(), assembly.Names.Assemblies);
        Warnings = isDistributed ? [.. graph.Nodes.Select(UnstableKey).OfType<string>().Distinct()] : [];
        UnorderedOutputs = [.. graph.Roots.Select(root => root is ExchangeNode { Destination: ToSink { IsUnordered: true } })];
        Inputs = graph.Nodes.OfType<SourceNode>().Select(NameOf);
        _printer = new PlanPrinter(cutter.Stages, demand);
        Refuse(assembly);
        object?[] captured = [.. assembly.Captures.Select(capture => capture.Value.Value)];
        Analysis = new JobAnalysis(code, captured, assembly.ColumnTypes.Keys, options.ExtraFiles);
        Captures = [.. captured, .. PartNumbersOf(cutter.Stages), Analysis.Surroundings];
    }

    public ImmutableArray<StagePlan> Stages { get; }

    public ImmutableArray<PartitionGroup> Groups { get; }

    public ImmutableArray<string> Warnings { get; }

    public IReadOnlyList<(UploadNode Node, DatasetId Placeholder)> Uploads { get; }

    /// <summary>What it reads, for people. A source may occur several times.</summary>
    public IEnumerable<string> Inputs { get; }

    public IReadOnlyList<object?> Captures { get; }

    public JobAnalysis Analysis { get; }

    /// <summary>For each output, whether it gives up the order of its rows.</summary>
    public IReadOnlyList<bool> UnorderedOutputs { get; }

    public string Source { get; }

    public IReadOnlyCollection<Assembly> References { get; }

    /// <summary>The generated <see cref="ResultReader{T}"/>, for a job that returns rows.</summary>
    public string? ResultReader { get; }

    /// <summary>How long <see cref="Source"/> took to compile, or to load from the cache.</summary>
    public TimeSpan CompileTime { get; set; }

    public string Explain(ExplainFormat format) =>
        format switch
        {
            ExplainFormat.Text => _printer.Text(),
            ExplainFormat.Json => _printer.Json(),
            ExplainFormat.Mermaid => _printer.Mermaid(),
            ExplainFormat.Code => Source,
            _ => throw new ArgumentOutOfRangeException(nameof(format)),
        };

    public JobDescription Describe() =>
        new(
            _printer.Steps(),
            Source,
            [
                .. References
                    .Where(assembly => assembly.GetCustomAttribute<DebuggableAttribute>() is { IsJITOptimizerDisabled: true })
                    .Select(assembly => assembly.GetName().Name!),
            ]
        )
        {
            Operators = _isProfiled ? _printer.Operators() : null,
            CompileTime = CompileTime,
        };

    /// <summary>A stage that shares the classes of an earlier one takes no number, so a Concat that grows in a loop keeps its code.</summary>
    private static IEnumerable<StagePlan> Write(StageCutter cutter, AssemblyWriter assembly, Demand demand, bool isDistributed)
    {
        int number = 0;
        foreach (PhysicalStage stage in cutter.Stages)
        {
            int classes = assembly.ClassCount;
            yield return cutter.Describe(
                stage,
                new StageWriter(assembly, stage, demand).Write(number),
                isDistributed ? new StageWriter(assembly, stage, demand).WriteCombiner(number) : null
            );
            number += assembly.ClassCount > classes ? 1 : 0;
        }
    }

    /// <summary>Each input of a Concat ends a stage of its own, so a stage has at most one such number.</summary>
    private static PartNumbers[] PartNumbersOf(List<PhysicalStage> stages)
    {
        List<long?> parts = stages.ConvertAll(stage =>
            stage.Nodes.Select(node => ((node as ComputeNode)?.Value as StageValue)?.Part).SingleOrDefault(part => part is not null)
        );
        return parts.Exists(part => part is not null) ? [new PartNumbers([.. parts.Select(part => part ?? 0)])] : [];
    }

    private static string NameOf(SourceNode source) =>
        source switch
        {
            UploadNode => "a collection",
            TableNode => "a materialized table",
            _ => source.Origin,
        };

    private static string? UnstableKey(PlanNode node) =>
        node is ExchangeNode { Destination: HashShuffle shuffle }
        && shuffle.Keys.FirstOrDefault(key =>
            key.Column.Type != typeof(Utf8Text) && !KeyTraits.IsStable(key.Column.Type, key.Comparer?.Value)
        )
            is { } key
            ? $"{node.Origin}: keys of type {key.Column.Type.Name} have no hash that is the same in every process, so they all go to one partition. "
                + (key.Comparer is null ? "Implement IStableHash on the type." : "Implement IStableHashComparer<T> on the comparer.")
            : null;

    /// <summary>What could not reach a worker is refused in every context, so that a query that passes its tests also runs on a cluster.</summary>
    private static void Refuse(AssemblyWriter assembly)
    {
        foreach ((CapturedValue captured, string origin) in assembly.Captures)
        {
            if (captured.Value is Random && captured.Value != Random.Shared)
            {
                throw new DryadPlanException(
                    $"{origin} captures the Random '{captured}'. Threads would corrupt it, and workers would all draw the same numbers. "
                        + "Use Random.Shared, or for numbers that repeat in every run, make a Random in the lambda with a seed from the element."
                );
            }

            if (Shipping.Refusal(Storage.UserValues.In(captured.Value)) is { } reason)
            {
                throw new DryadPlanException(
                    $"{origin} captures '{captured}', which cannot be sent to workers: {reason.TrimEnd('.')}. "
                        + "Copy the values that you need into local variables and capture those, or make the object on each worker with WorkerLocal<T>."
                );
            }
        }

        foreach ((Type type, string origin) in assembly.ColumnTypes)
        {
            if (!Effects.IsBuiltIn(type) && Shipping.Refusal(type) is { } reason)
            {
                throw new DryadPlanException(
                    $"{origin} has elements that cannot be sent between workers: {reason.TrimEnd('.')}. Select only the data that you need."
                );
            }
        }
    }
}
