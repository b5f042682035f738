using System.Reflection;

namespace DryadNet.Planner;

internal enum ChangeKind
{
    Store,

    /// <summary>An entry is put into a dictionary.</summary>
    Entry,

    /// <summary>A number is drawn from a <see cref="Random"/>.</summary>
    Draw,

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

    /// <summary>The variable, or the collection, that a message names.</summary>
    public Place Subject => Target.IsItem ? Target.Parent! : Target;

    /// <summary>Whether the new value depends on the old one, as that of a count does.</summary>
    public bool Accumulates => Array.Exists(Value.From, place => place == Subject || place == Target);

    /// <summary>Whether it leaves answers as they are, so that each process may do it for itself.</summary>
    public bool IsCaching => (IsMemo && IsThreadSafe) || (IsMadeOnce && !Accumulates && !Value.From.Contains(Place.Element));

    /// <summary>Marks the changes of one method that are lazy initialization or memoization.</summary>
    /// <param name="changes">All that it makes, those of its callees included.</param>
    /// <param name="tested">What its branches depend on.</param>
    /// <param name="result">What it returns.</param>
    /// <param name="locks">Whether it takes a lock.</param>
    public static Change[] Classify(List<Change> changes, Flow tested, Flow result, bool locks)
    {
        // A flag that is tested and set, with nothing else to show for it, is state and not a cache.
        List<Change> open = changes.FindAll(change => change.IsWrite && !change.IsMadeOnce && !change.Target.Root.Equals(Place.Element.Root));
        bool initializes = open.Exists(change =>
            tested.From.Contains(change.Subject) && !change.Accumulates && (open.Count > 1 || !ReferenceEquals(change.Value, Flow.Literal))
        );
        List<Place> memos = changes
            .FindAll(change => change.Kind == ChangeKind.Entry && !change.Accumulates && result.From.Any(read => read.IsWithin(change.Target)))
            .ConvertAll(change => change.Target);
        return
        [
            .. changes.Select(change =>
                change with
                {
                    IsThreadSafe = change.IsThreadSafe || locks,
                    IsMadeOnce = change.IsMadeOnce || initializes,
                    IsMemo = change.IsMemo || (memos.Contains(change.Target) && !change.Accumulates),
                }
            ),
        ];
    }
}

/// <summary>What a method does, in terms of its arguments and of statics.</summary>
internal sealed record MethodSummary(Flow Result, Change[] Changes);
