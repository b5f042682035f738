using System.Reflection;

namespace DryadNet.Planner.Analysis;

internal enum ChangeKind
{
    Store,

    /// <summary>An entry is put into a dictionary.</summary>
    Entry,

    /// <summary>A number is drawn from a <see cref="Random"/>.</summary>
    Draw,

    /// <summary>An object such as a hash algorithm does work, which leaves it as it was, but which only one thread may do at a time.</summary>
    Use,

    /// <summary>The place holds a delegate, which is called. What that changes is known only from its value.</summary>
    Invoke,

    /// <summary>The object in the place is compared with the value by reference.</summary>
    Compare,
}

/// <summary>Something that code does to a place which outlives it.</summary>
/// <param name="Target">A change to a collection has the collection's item as its target.</param>
/// <param name="Value">What is put there.</param>
/// <param name="Kind">What sort of change it is.</param>
/// <param name="By">The mutator, such as <c>List.Add</c>; null for an assignment.</param>
/// <param name="In">The program's method that does it; null for an expression tree.</param>
internal sealed record Change(Place Target, Flow Value, ChangeKind Kind, MethodBase? By, MethodBase? In)
{
    public bool IsWrite => Kind is not (ChangeKind.Invoke or ChangeKind.Compare);

    /// <summary>For a comparison, the declared type of the objects.</summary>
    public Type? Compared { get; init; }

    /// <summary>Whether it happens under a lock, or to a concurrent collection.</summary>
    public bool IsThreadSafe { get; init; }

    /// <summary>Whether the code first looks if it was made already, as in <c>_table ??= Load()</c>.</summary>
    public bool IsMadeOnce { get; init; }

    /// <summary>Whether it fills a dictionary in which the same code looks up its result.</summary>
    public bool IsMemo { get; init; }

    /// <summary>Whether it takes an object from a pool or puts one back, or keeps the order in which a cache drops its entries.</summary>
    public bool IsUpkeep { get; init; }

    /// <summary>Whether code that makes the change also lets the place decide a result, a branch or another change.</summary>
    public bool IsObserved { get; init; }

    /// <summary>Whether the place decides if something is logged.</summary>
    public bool GuardsLog { get; init; }

    /// <summary>The variable, or the collection, that a message names.</summary>
    public Place Subject => Target.IsItem ? Target.Parent! : Target;

    /// <summary>Whether the new value depends on the old one, as that of a count does.</summary>
    public bool Accumulates => Array.Exists(Value.From, place => place == Subject || place == Target);

    /// <summary>Whether it leaves answers as they are, so that each process may do it for itself.</summary>
    public bool IsCaching =>
        (IsThreadSafe && (IsUpkeep || Kind == ChangeKind.Use || IsMemo))
        || (IsMadeOnce && !Accumulates && !Value.From.Contains(Place.Element) && !(Target.IsItem && IsVariable));

    // A table that is filled on first use is a field. A captured local collection is there to be read after the query.
    private bool IsVariable =>
        Subject.Field is { } variable ? ClosureUse.IsClosure(variable.DeclaringType!) : Subject.Root is CapturedValue;

    private bool Takes => By?.Name is "TryTake" or "TryDequeue" or "TryPop";

    /// <summary>Marks the changes of one method that are lazy initialization or memoization.</summary>
    /// <param name="changes">All that it makes, those of its callees included.</param>
    /// <param name="tested">What its branches depend on.</param>
    /// <param name="testedForLog">What the branches that only log depend on.</param>
    /// <param name="result">What it returns.</param>
    /// <param name="locks">Whether it takes a lock.</param>
    public static Change[] Classify(List<Change> changes, Flow tested, Flow testedForLog, Flow result, bool locks)
    {
        // A flag that is tested and set, with nothing else to show for it, is state and not a cache.
        List<Change> open = changes.FindAll(change =>
            change is { IsWrite: true, IsMadeOnce: false, IsMemo: false, Target.IsOfElement: false }
        );
        bool initializes = open.Exists(change =>
            tested.From.Contains(change.Subject) && !change.Accumulates && (open.Count > 1 || !ReferenceEquals(change.Value, Flow.Literal))
        );
        List<Place> memos = changes
            .FindAll(change =>
                change.Kind == ChangeKind.Entry && !change.Accumulates && result.From.Any(read => read.IsWithin(change.Target))
            )
            .ConvertAll(change => change.Target);
        return
        [
            .. changes.Select(change =>
                change with
                {
                    IsThreadSafe = change.IsThreadSafe || locks,
                    IsMadeOnce = change.IsMadeOnce || initializes,
                    IsMemo = change.IsMemo || (memos.Contains(change.Target) && !change.Accumulates),
                    IsUpkeep = change.IsUpkeep || change.IsOfPool(changes) || memos.Exists(change.KeepsOrderOf),
                    IsObserved =
                        change.IsObserved
                        || change.Decides(tested)
                        || change.Decides(result)
                        || changes.Exists(other => other.Target != change.Target && change.Decides(other.Value)),
                    GuardsLog = change.GuardsLog || change.Decides(testedForLog),
                }
            ),
        ];
    }

    private bool Decides(Flow value) => Array.Exists(value.From, place => place.IsWithin(Subject));

    private bool KeepsOrderOf(Place memo) =>
        By?.DeclaringType!.Name is "LinkedList`1" or "Queue`1" or "ConcurrentQueue`1" && Subject.Parent == memo.Parent?.Parent;

    private bool IsOfPool(List<Change> changes) =>
        By?.DeclaringType!.GenericTypeArguments is [{ IsArray: true } or { Name: "StringBuilder" or "MemoryStream" or "List`1" }]
        && changes.Exists(other => other.Target == Target && other.Takes != Takes);
}

/// <summary>What a method does, in terms of its arguments and of statics.</summary>
internal sealed record MethodSummary(Flow Result, Change[] Changes);
