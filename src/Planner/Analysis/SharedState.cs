using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>Refuses a lambda that changes something which outlives its call, unless each process may as well change a copy of its own.</summary>
/// <param name="reach">The code that the job can run.</param>
/// <param name="all">All that the job's lambdas change.</param>
/// <param name="held">The element types of the program's collections that the job reads.</param>
internal sealed class SharedState(Reach reach, List<Change> all, HashSet<Type> held)
{
    public void Check(Expression call, string origin, LambdaFlow lambda)
    {
        if (call is MethodCallExpression { Method.Name: nameof(DryadQueryable.ForEach) })
        {
            return;
        }

        // The first argument of these operators' lambdas is an accumulator, which is theirs to change.
        bool folds = call is MethodCallExpression { Method.Name: "Aggregate" or "AggregateBy" or "Fold" or "FoldBy" };
        foreach (
            Change change in lambda.Changes.Where(change => change.IsWrite && (change.In is null || reach.Methods.Contains(change.In)))
        )
        {
            if (
                change is { Target: { Root: CapturedValue or FieldInfo, IsPerThread: false }, IsCaching: false }
                && CanHappen(change, lambda.Changes)
            )
            {
                if (!IsPrivateMatter(change) && !DrawsFromOwnRandom(change))
                {
                    throw new DryadPlanException($"{origin} {Describe(change)}");
                }
            }
            else if (!folds && (HeldMember(change) ?? HeldCollection(change, call)) is { } member)
            {
                throw new DryadPlanException(
                    $"{origin} changes {member} of an element that was given to From. Workers "
                        + "would change copies, and a retry would change the program's own objects twice. Return a new object, as 'with' does."
                );
            }
        }
    }

    public static string Within(Change change) =>
        change.In is { } method && method.Name[0] != '<' && method.DeclaringType!.Name[0] != '<'
            ? $" in {LibraryMethods.Name(method)}"
            : "";

    /// <summary>Whether the object is there to be changed. An override in a class that the job's objects are not of leads nowhere.</summary>
    private static bool CanHappen(Change change, List<Change> all)
    {
        if (change.Target.Parent is not { } owner)
        {
            return true;
        }

        return owner
                .Values()
                .Any(value =>
                    value is not null && value != Random.Shared && change.Target.Field?.DeclaringType!.IsInstanceOfType(value) != false
                ) || IsFilledByJob(owner);

        bool IsFilledByJob(Place place) =>
            (place.IsItem && place.Parent!.Values().Any(value => value is not null) && !place.Values().Any(value => value is not null))
            || all.Exists(other => other.IsWrite && other.Target == place && CanHappen(other, all))
            || (place.Parent is not null && IsFilledByJob(place.Parent));
    }

    private static string Describe(Change change)
    {
        string subject = change.Target.Root is FieldInfo ? $"the static '{change.Subject}'" : $"the captured '{change.Subject}'";
        string by = change.By is null ? "" : $" by {LibraryMethods.Name(change.By)}";
        string remedy =
            change.Kind == ChangeKind.Draw
                ? "Threads would corrupt the Random, and workers would all draw the same numbers. Use Random.Shared, or for numbers that "
                    + "repeat in every run, make a Random in the lambda with a seed from the element."
            : change.Kind == ChangeKind.Use
                ? "Several threads would use it at once. Call the static HashData, or make the object in the method."
            : change is { IsMemo: true, IsThreadSafe: false }
                ? "Several threads would corrupt this cache. Make it a ConcurrentDictionary and call GetOrAdd."
            : "A lambda runs on many threads and machines, which each have a copy, and may run again after a failure. "
                + "To count, use a DryadCounter from context.Counter(name). To collect elements, return them from a query or use Fork. "
                + "To drop repeats, use Distinct or DistinctBy; to number elements, Index; and for a cache, ConcurrentDictionary.GetOrAdd.";
        return $"changes {subject}{by}{Within(change)}. {remedy}";
    }

    /// <summary>Whether it locks a static Random that has no seed. Each worker has its own, so they draw different numbers.</summary>
    private static bool DrawsFromOwnRandom(Change change) =>
        change is { Kind: ChangeKind.Draw, IsThreadSafe: true, Subject: { Parent: null, Root: FieldInfo { IsInitOnly: true } } }
        && change.Subject.Values().Single() is Random random
        && typeof(Random).GetField("_impl", TypeFacts.DeclaredInstance)?.GetValue(random)?.GetType().Name == "XoshiroImpl";

    /// <summary>Whether no answer depends on it and no other code can see it, as with a flag that keeps a warning from being logged twice.</summary>
    private bool IsPrivateMatter(Change change) =>
        (!change.Target.IsItem || change is { GuardsLog: true, IsThreadSafe: true })
        && (change.Subject.Field ?? change.Subject.Root as FieldInfo) is { IsPrivate: true } field
        && all.FindAll(other =>
            other.IsWrite && other.Subject.Field == change.Subject.Field && other.Subject.Root.Equals(change.Subject.Root)
        )
            is var same
        && same.TrueForAll(other => other is { IsObserved: false, In: not null })
        && field.IsKeptTo(user => same.Exists(other => other.In!.HasSameMetadataDefinitionAs(user)));

    /// <summary>The member that it changes in an object of the program's collection, other than to fill it on first use.</summary>
    private string? HeldMember(Change change) =>
        change is { Subject: { IsOfElement: true, Field: { DeclaringType: { IsValueType: false } owner } member }, IsMemo: false }
        && (!change.IsMadeOnce || change.Accumulates)
        && !MethodUses.KeepsHashCode(member)
        && held.Any(owner.IsAssignableFrom)
            ? $"'{owner.Display()}.{member.SourceName()}'"
            : null;

    /// <summary>The same for an element that is itself an array or a list.</summary>
    private string? HeldCollection(Change change, Expression call) =>
        change is { Target.IsItem: true, IsMemo: false }
        && change.Subject == Place.Element
        && call is MethodCallExpression { Arguments: [var source, ..] }
        && source.Type.ElementType() is { } element
        && (element.IsArray || Mutators.IsCollection(element))
        && held.Contains(element)
            ? "the items"
            : null;
}
