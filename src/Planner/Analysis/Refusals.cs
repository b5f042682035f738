using System.Reflection;

namespace DryadNet.Planner;

/// <summary>Refuses a lambda whose answer would depend on the process that runs it, or on whether its elements were copied.</summary>
internal static class Refusals
{
    public static void Check(string origin, LambdaFlow lambda, Reach reach)
    {
        foreach (Change change in lambda.Changes)
        {
            if (
                change is { IsWrite: true, Target.Root: CapturedValue or FieldInfo, IsCaching: false }
                && !change.Target.IsPerThread
                && (change.In is null || reach.Methods.Contains(change.In))
                && CanHappen(change, lambda.Changes)
            )
            {
                throw new DryadPlanException($"{origin} {Describe(change)}");
            }
        }

        if (lambda.Changes.Find(change => change.Kind == ChangeKind.Compare && reach.Methods.Contains(change.In!) && MeetsCopy(change)) is { } test)
        {
            throw new DryadPlanException(
                $"{origin} compares objects of the class {test.Compared!.Display()} by reference{Within(test)}, but an element is copied when it "
                    + "spills or travels, so it may not equal its original. Compare a member such as an id, or make the class a record."
            );
        }

        if (lambda.Result.From.Select(LeftBehind).FirstOrDefault(left => left is not null && !lambda.Changes.Exists(change => change.Target.Field == left)) is { } lost)
        {
            throw new DryadPlanException(
                $"{origin} reads '{lost.DeclaringType!.Display()}.{lost.SourceName()}', which is marked [NonSerialized], so it is lost when its "
                    + "object spills or travels. Remove the mark, fill the field on first use, or copy what you need of it into another member."
            );
        }

        if (lambda.Result.Hash is { } hash)
        {
            throw new DryadPlanException(
                $"{origin} gives a result that depends on {hash.Source}, which differs from one process to the next, so workers would "
                    + "disagree. Use DryadHash.Of(value), which is the same everywhere. It takes a tuple of several values, and a seed."
            );
        }
    }

    /// <summary>An XML or JSON node travels without its parent.</summary>
    public static void CheckTreeNodes(IEnumerable<Type> columns, Reach reach)
    {
        if (
            reach.Methods.FirstOrDefault(LooksUpward) is { } upward
            && columns
                .SelectMany(column => TypeSurvey.Of(column).Types)
                .Any(type => type.Namespace == upward.DeclaringType!.Namespace && type.Name is not ("XDocument" or "XName" or "XNamespace"))
        )
        {
            throw new DryadPlanException(
                $"The query calls {LibraryMethods.Name(upward)}, but its elements hold nodes, which spill and travel without their parents. "
                    + "Select what you need of the parent in the lambda that first finds the node."
            );
        }
    }

    private static bool LooksUpward(MethodBase method) =>
        method.Name is "get_Parent" or "Ancestors" or "AncestorsAndSelf" or "get_Document" or "get_NextNode" or "get_PreviousNode" or "GetPath"
            or "ElementsAfterSelf" or "ElementsBeforeSelf" or "GetPropertyName"
        && method.DeclaringType!.Namespace is "System.Xml.Linq" or "System.Text.Json.Nodes";

    /// <summary>The [NonSerialized] field of data on the way to a place, if there is one.</summary>
    private static FieldInfo? LeftBehind(Place? place) =>
        place is null ? null
        : place.Field is { } field
        && field.IsOwn()
        && field.IsDefined(typeof(NonSerializedAttribute), inherit: false)
        && !field.FieldType.IsInterface
        && !field.FieldType.IsSubclassOf(typeof(Delegate))
        && Shipping.Refusal(field.FieldType) is null
            ? field
        : LeftBehind(place.Parent);

    private static bool MeetsCopy(Change comparison)
    {
        static bool IsOfElement(Place place) => place.Root.Equals(Place.Element.Root);
        static bool IsCopied(Place place) =>
            IsOfElement(place) || (place.Root is CapturedValue && place.Values().Any(value => value is not null && SharedInstances.IdOf(value) == 0));

        // A set or a dictionary searches with its own comparer, which is known only if it is captured.
        Place left = comparison.Target;
        bool hasComparer =
            comparison.By?.DeclaringType is { Name: not ("Object" or "List`1" or "Enumerable" or "MemoryExtensions" or "Array") }
            && (IsOfElement(left) || comparison.Subject.Values().Any(set => set is not null && CollectionSearches.HasOwnSearch(set, comparison.Compared!)));
        return !hasComparer
            && Array.Exists(comparison.Value.Is, right => right != left && (IsOfElement(left) || IsOfElement(right)) && IsCopied(left) && IsCopied(right))
            && !JobValues.HasSharedInstances(comparison.Compared!);
    }

    private static string Within(Change change) =>
        change.In is { } method && method.Name[0] != '<' && method.DeclaringType!.Name[0] != '<' ? $" in {LibraryMethods.Name(method)}" : "";

    /// <summary>Whether the object is there to be changed. An override in a class that the job's objects are not of leads nowhere.</summary>
    private static bool CanHappen(Change change, List<Change> all)
    {
        if (change.Target.Parent is not { } owner)
        {
            return true;
        }

        return owner.Values().Any(value => value is not null && value != Random.Shared && change.Target.Field?.DeclaringType!.IsInstanceOfType(value) != false)
            || IsFilledByJob(owner);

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
            : change.IsMemo ? "Several threads would corrupt this cache. Make it a ConcurrentDictionary and call GetOrAdd."
            : "A lambda runs on many threads and machines, which each have a copy, and may run again after a failure. "
                + "To count, use a DryadCounter from context.Counter(name). To collect elements, return them from a query or use Fork. "
                + "To drop repeats, use Distinct or DistinctBy; to number elements, Index; and for a cache, ConcurrentDictionary.GetOrAdd.";
        return $"changes {subject}{by}{Within(change)}. {remedy}";
    }
}
