using DryadNet.Jobs;
using DryadNet.Operators;

namespace DryadNet.Engine;

/// <summary>One run of a query, from planning to its job: what it is called, who started it, and the helper jobs that it needed.</summary>
internal sealed class QueryRun
{
    private const int MostListed = 20;

    private readonly QueryScope _scope;
    private readonly List<HelperRun> _helpers = [];

    /// <summary>Notes the calling thread's stack, so it must be made on the thread of the program's call.</summary>
    /// <param name="name">From Named.</param>
    /// <param name="options">The context's options.</param>
    public QueryRun(string? name, DryadOptions options)
    {
        _scope = options.RecordJobs ? QueryScope.Here() : QueryScope.Current;
        Name = name ?? _scope.Name ?? options.Name;
    }

    public string? Name { get; }

    /// <summary>Whether the job's table only holds a value until a second job fetches it for the program.</summary>
    public bool IsFetched { get; init; }

    public JobPurpose Purpose => _scope.Purpose;

    public void Helped(HelperRun helper)
    {
        lock (_helpers)
        {
            _helpers.Add(helper);
        }
    }

    /// <summary>This reads the program's symbols, so for a local job it is left to the thread that writes the log.</summary>
    public JobOrigin Origin(IEnumerable<string> inputs, IEnumerable<string> outputs)
    {
        SourceLocation? caller = Callers.Find(_scope.Stacks);
        lock (_helpers)
        {
            return new JobOrigin(caller, Listed(inputs), Listed(outputs), [.. _helpers]);
        }
    }

    public IEnumerable<string> OutputsOf(JobPlan plan) =>
        plan.Stages.SelectMany(stage =>
            stage.Role switch
            {
                StageRole.Result => ["the program"],
                StageRole.Materialize => [IsFetched ? "the program" : "a materialized table"],
                _ => stage.Outputs ?? [],
            }
        );

    private static string[] Listed(IEnumerable<string> names)
    {
        string[] all = [.. names.Distinct()];
        return all.Length <= MostListed ? all : [.. all[..MostListed], $"{all.Length - MostListed} more"];
    }
}
