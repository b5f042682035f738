using System.Collections;
using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// Notices that a <c>foreach</c> changes what its query reads. LINQ runs the lambdas between the turns of the loop, so they see each change.
/// A job runs ahead of the loop, and would see some of the changes or none.
/// </summary>
internal sealed class LoopGuard
{
    private const int AlwaysCheckedTurns = 1024;
    private const int TurnsBetweenChecks = 256;

    private static readonly TypeCache<Func<object, object?>?> Versions = new(VersionOf);

    private readonly List<Watched> _watched = [];
    private long _turns;

    /// <param name="read">What must keep its value and, if that is a collection, its items.</param>
    public LoopGuard(IEnumerable<Place> read)
    {
        foreach (Place place in read)
        {
            if (Reader(place) is { } current && current() is var value)
            {
                Func<object, object?>? version = value is not null ? Versions[value.GetType()] : null;
                if (version is not null || place is not { Parent: null, Root: CapturedValue or FieldInfo { IsInitOnly: true } })
                {
                    _watched.Add(new Watched(place.IsItem ? place.Parent! : place, current, value, version, version?.Invoke(value!)));
                }
            }
        }
    }

    /// <summary>To be called when the loop asks for another element.</summary>
    public void NextTurn()
    {
        if (_watched.Count > 0 && (++_turns <= AlwaysCheckedTurns || _turns % TurnsBetweenChecks == 0))
        {
            Check();
        }
    }

    public void Check()
    {
        foreach ((Place place, Func<object?> current, object? value, Func<object, object?>? version, object? firstVersion) in _watched)
        {
            if (
                !(value is ValueType or string ? value.Equals(current()) : value == current())
                || !Equals(version?.Invoke(value!), firstVersion)
            )
            {
                throw new DryadPlanException(
                    $"'{place}' changed while a loop went through a query that reads it. The job runs ahead of the loop, so it cannot see each "
                        + "change as LINQ to Objects would. Call AsEnumerable before the operator that reads it, which then runs between the "
                        + "turns of the loop; or call ToList before the loop, if the query is to use the earlier value."
                );
            }
        }
    }

    private static Func<object?>? Reader(Place place) =>
        place switch
        {
            { Parent: null, Root: CapturedValue captured } => () => captured.Value,
            { Parent: null, Root: FieldInfo field } => JobStatics.TryRead(field, out _) ? Member(field, null) : null,
            { Field: null } => Reader(place.Parent!),
            { Parent.IsItem: true } => null,
            _ => Reader(place.Parent!) is { } owner ? Member(place.Field, owner) : null,
        };

    private static Func<object?>? Member(FieldInfo field, Func<object?>? owner) =>
        field.FieldType.IsPointer || (field.FieldType.IsValueType && !Effects.IsBuiltIn(field.FieldType)) ? null
        : field.IsStatic ? () => field.GetValue(null)
        : () => owner?.Invoke() is { } holder && field.DeclaringType!.IsInstanceOfType(holder) ? field.GetValue(holder) : null;

    /// <summary>Something that changes whenever a collection does. A concurrent one is left alone, since the job may fill it as a cache.</summary>
    private static Func<object, object?>? VersionOf(Type type)
    {
        if (
            !type.IsAssignableTo(typeof(IEnumerable))
            || type.Namespace != "System.Collections.Generic"
            || type.GetProperty("Count") is not { } count
        )
        {
            return null;
        }

        FieldInfo? version = type.GetField("_version", TypeFacts.DeclaredInstance);
        return collection => (count.GetValue(collection), version?.GetValue(collection));
    }

    private sealed record Watched(Place Place, Func<object?> Current, object? Value, Func<object, object?>? Version, object? FirstVersion);
}
