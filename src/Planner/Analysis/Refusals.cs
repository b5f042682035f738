using System.Collections;
using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>Refuses a lambda whose answer would depend on the process that runs it, or on whether its elements were copied.</summary>
internal static class Refusals
{
    public static void Check(string origin, LambdaFlow lambda, Reach reach)
    {
        if (lambda.Changes.Find(change => MeetsCopy(change, reach)) is { } test)
        {
            throw new DryadPlanException(
                $"{origin} compares objects of the type {test.Compared!.Display()} by reference{SharedState.Within(test)}, but an element is copied when it "
                    + "spills or travels, so it may not equal its original. Compare a member such as an id, or make the class a record."
            );
        }

        if (
            lambda
                .Result.From.Select(LeftBehind)
                .FirstOrDefault(left => left is not null && !lambda.Changes.Exists(change => change.Target.Field == left)) is
            { } lost
        )
        {
            throw new DryadPlanException(
                $"{origin} reads '{lost.DeclaringType!.Display()}.{lost.SourceName()}', which is marked [NonSerialized], so it is lost when its "
                    + "object spills or travels. Remove the mark, fill the field on first use, or copy what you need of it into another member."
            );
        }

        if (lambda.Result.OfProcess is { } value)
        {
            throw new DryadPlanException(
                $"{origin} gives a result that depends on {value.Source}, which differs from one process to the next, so workers would "
                    + $"disagree. {value.Remedy}"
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

    /// <summary>The caller's identity is not sent to other machines.</summary>
    public static void CheckPrincipal(Reach reach)
    {
        if (reach.Methods.Any(method => method.Name == "get_CurrentPrincipal" && !method.IsOwn()) && Thread.CurrentPrincipal is not null)
        {
            throw new DryadPlanException(
                "The query's code reads Thread.CurrentPrincipal, which workers do not have. Read what you need of it into a variable before the query."
            );
        }
    }

    /// <summary>What the program registers with TypeDescriptor stays in its process.</summary>
    public static void CheckTypeDescriptor(Reach reach)
    {
        if (
            reach.Methods.FirstOrDefault(method => method.DeclaringType!.Name == "TypeDescriptor" && !method.IsOwn()) is { } used
            && used.DeclaringType!.GetMember("Add*", BindingFlags.Public | BindingFlags.Static)
                .OfType<MethodBase>()
                .SelectMany(FieldUsers.Callers)
                .FirstOrDefault(caller => !reach.Methods.Contains(caller))
                is { } outside
        )
        {
            throw new DryadPlanException(
                $"The query's code calls {LibraryMethods.Name(used)}, but workers lack what {LibraryMethods.Name(outside)} registers with "
                    + "TypeDescriptor. Put the attribute on the class, or register it in a static constructor that the query's code runs."
            );
        }
    }

    private static bool LooksUpward(MethodBase method) =>
        method.Name
            is "get_Parent"
                or "Ancestors"
                or "AncestorsAndSelf"
                or "get_Document"
                or "get_NextNode"
                or "get_PreviousNode"
                or "GetPath"
                or "ElementsAfterSelf"
                or "ElementsBeforeSelf"
                or "GetPropertyName"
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

    private static bool MeetsCopy(Change comparison, Reach reach)
    {
        if (
            comparison is not { Kind: ChangeKind.Compare, Compared: { } type, Target: var left }
            || (comparison.In is { } method && !reach.Methods.Contains(method))
        )
        {
            return false;
        }

        // Of an interface or object, only the captured values tell whether they have an equality of their own.
        bool isKnown = JobValues.HasOnlyIdentity(type);
        bool IsCopy(object? value) =>
            type.IsInstanceOfType(value) && SharedInstances.IdOf(value) == 0 && (isKnown || JobValues.HasOnlyIdentity(value.GetType()));

        bool IsCopied(Place place) =>
            place.IsOfElement || (place.Root is CapturedValue && place.Values().Concat(KeysAround(place)).Any(IsCopy));

        // The items of one collection are copied together, so each still equals itself.
        bool Meets(Place right) =>
            left.IsOfElement && right.IsOfElement
                ? isKnown
                    && !JobValues.HasSharedInstances(type)
                    && (right != left || !left.IsItem || comparison.By?.Name is "Distinct" or "ToHashSet")
                : (left.IsOfElement || right.IsOfElement) && IsCopied(left) && IsCopied(right);

        // A set or a dictionary searches with its own comparer, which is known only if it is captured.
        bool HasComparer() =>
            comparison.By?.DeclaringType is { Name: not ("Object" or "List`1" or "Enumerable" or "MemoryExtensions" or "Array") }
            && comparison.By.Name != "ContainsValue"
            && (left.IsOfElement || comparison.Subject.Values().Any(set => set is not null && CollectionSearches.HasOwnSearch(set, type)));

        return Array.Exists(comparison.Value.Is, Meets) && !HasComparer();
    }

    private static IEnumerable<object?> KeysAround(Place item) =>
        item.IsItem
            ? item.Parent!.Values().OfType<IDictionary>().SelectMany(table => table.Keys.Cast<object?>().Take(Place.MostItems))
            : [];
}
