using System.Diagnostics;
using DryadNet.Jobs;

namespace DryadNet.Operators;

/// <summary>
/// What an operator tells the jobs that it starts indirectly. For example, MaterializeAsync plans on another thread, whose stack does not
/// show the program's call, and the later rounds of DoWhile read a table, which does not have the query's name. The current scope flows
/// to other threads and across awaits.
/// </summary>
internal sealed record QueryScope
{
    private static readonly AsyncLocal<QueryScope?> Ambient = new();

    public static QueryScope Current => Ambient.Value ?? new();

    /// <summary>The stacks of the calls that led here, innermost first. Their files and lines are looked up only when a log is written.</summary>
    public StackTrace[] Stacks { get; private init; } = [];

    /// <summary>For jobs whose queries have no name of their own.</summary>
    public string? Name { get; init; }

    public JobPurpose Purpose { get; init; }

    /// <summary>The current scope, with the stack of this thread.</summary>
    public static QueryScope Here()
    {
        QueryScope outer = Current;
        return outer with { Stacks = [new StackTrace(fNeedFileInfo: false), .. outer.Stacks] };
    }

    /// <summary>Makes this the current scope until the result is disposed.</summary>
    public Exit Enter()
    {
        var exit = new Exit(Ambient.Value);
        Ambient.Value = this;
        return exit;
    }

    internal readonly struct Exit(QueryScope? outer) : IDisposable
    {
        public void Dispose() => Ambient.Value = outer;
    }
}
