using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>What is known of the places that one method or lambda touches, while the analysis goes through it.</summary>
/// <param name="method">Null for an expression tree.</param>
internal sealed class Frame(MethodBase? method)
{
    private const int MostChanges = 256;
    private const int MostOverrides = 32;

    private readonly Dictionary<object, Dictionary<Place, Flow>> _contents = [];

    public MethodBase? Method => method;

    public List<Change> Changes { get; } = [];

    public bool Locks { get; set; }

    public static bool IsScalar(Type? type) => type is not null && (type.IsPrimitive || type.IsEnum || type == typeof(string));

    public Flow Content(Place place) => _contents.GetValueOrDefault(place.Root)?.GetValueOrDefault(place) ?? Flow.None;

    /// <summary>Replaces what a place holds.</summary>
    public void Assign(Place place, Flow value)
    {
        if (!_contents.TryGetValue(place.Root, out Dictionary<Place, Flow>? places))
        {
            _contents[place.Root] = places = [];
        }

        places[place] = value;
    }

    public Flow Load(Place place, Type? type)
    {
        bool isVariable = place is { IsLocal: true, Parent: null } && type is not { IsValueType: true };
        Flow value = isVariable ? Content(place) : Content(place).With(Flow.At(place));
        return new Flow(IsScalar(type) ? [] : value.Is, value.From, type ?? value.Type);
    }

    /// <summary>The places of a field, or with null of the items, of whatever the owner may be.</summary>
    public static Flow AddressOf(Flow owner, FieldInfo? field) =>
        new(Array.ConvertAll(owner.Is, place => place.Then(field)), Array.FindAll(owner.From, place => !owner.Is.Contains(place)));

    /// <summary>An address as a value, which is computed from what lies there.</summary>
    public static Flow Addressed(Flow address) => address.Is.Aggregate(address, (all, place) => all.With(Flow.At(place)));

    /// <summary>Something that is computed from all that the values hold.</summary>
    public Flow All(ReadOnlySpan<Flow> values)
    {
        Flow all = Flow.None;
        foreach (Flow value in values)
        {
            all = all.With(Escaping(value).Computed());
        }

        return all;
    }

    /// <summary>A new collection of objects that exist already.</summary>
    public Flow NewSequence(Flow items)
    {
        Place[] outside = Array.FindAll(items.Is, place => !place.IsLocal);
        Place made = Place.NewLocal();
        Assign(made.Then(null), new Flow(outside, items.From));
        return Flow.At(made);
    }

    public Flow LoadAt(Flow address, Type? type) =>
        address.Is.Aggregate(address.Computed(), (value, place) => Load(place, type).With(value)) with
        {
            Type = type,
        };

    /// <summary>A field or an item. The owner may be the address of a variable that holds the real one.</summary>
    public Flow LoadPart(Flow owner, FieldInfo? field, Type? type) =>
        LoadAt(AddressOf(owner.Is.Aggregate(owner, (all, place) => all.With(Content(place))), field), type);

    public void Store(Flow address, Flow value) => Store(address, new Change(Place.Element, value, ChangeKind.Store, null, method));

    /// <summary>Makes a change at each place that the address may be.</summary>
    public void Store(Flow address, Change change)
    {
        foreach (Place place in address.Is)
        {
            if (change.IsWrite)
            {
                Assign(place, Content(place).With(change.Value));
            }

            if (!place.IsLocal)
            {
                Record(change with { Target = place, Value = Escaping(change.Value) });
            }
        }
    }

    /// <summary>Notes a test of two objects for identity. An Equals or a comparer may make one as a shortcut.</summary>
    public void CompareReferences(Flow left, Flow right, MethodBase? by)
    {
        if (
            right is { Is.Length: > 0, Type: { } type }
            && (JobValues.HasOnlyIdentity(type) || type == typeof(object) || (type.IsAbstract && type.IsOwn()))
            && method?.Name.Contains("Equal", StringComparison.OrdinalIgnoreCase) != true
            && method?.Name.Contains("Compare", StringComparison.Ordinal) != true
        )
        {
            Store(left, new Change(Place.Element, right, ChangeKind.Compare, by, method) { Compared = type });
        }
    }

    /// <summary>A value as it is seen from outside: computed from all that its object holds.</summary>
    public Flow Escaping(Flow value)
    {
        if (value.Is.Length == 0)
        {
            return value;
        }

        Flow all = value.Computed();
        List<Place> reached = [.. value.Is];
        for (int i = 0; i < reached.Count; i++)
        {
            foreach ((Place place, Flow content) in _contents.GetValueOrDefault(reached[i].Root) ?? [])
            {
                if (place.IsWithin(reached[i]))
                {
                    all = all.With(content.Computed());
                    reached.AddRange(Array.FindAll(content.Is, held => held.IsLocal && !reached.Contains(held)));
                }
            }
        }

        return new Flow(Array.FindAll(value.Is, place => !place.IsLocal), all.From, value.Type);
    }

    /// <summary>What a call returns. The receiver, or the object that a constructor fills, is the first argument.</summary>
    /// <param name="callee">The method that the call names.</param>
    /// <param name="arguments">Its arguments.</param>
    /// <param name="isVirtual">Whether an override may run in its place.</param>
    /// <param name="made">Stands for an object that the call makes.</param>
    public Flow Call(MethodBase callee, Flow[] arguments, bool isVirtual, Place made)
    {
        Flow? result = null;
        foreach (
            MethodBase target in isVirtual && callee is MethodInfo { IsVirtual: true } named
                ? Overrides(named, arguments[0].Type)
                : [callee]
        )
        {
            Flow one = MethodFlow.Of(target) is { } summary ? Apply(summary, arguments) : LibraryMethods.Call(this, target, arguments);
            result = result?.With(one) ?? one;
        }

        result ??= LibraryMethods.Call(this, callee, arguments);
        Type? type = (callee as MethodInfo)?.ReturnType;
        return (IsScalar(type) ? result.Computed() : result.With(Flow.At(made))) with { Type = type };
    }

    private static IEnumerable<MethodBase> Overrides(MethodInfo method, Type? receiver)
    {
        Type declared = receiver?.IsByRef == true ? receiver.GetElementType()! : receiver ?? method.DeclaringType!;
        declared = method.DeclaringType!.IsAssignableFrom(declared) ? declared : method.DeclaringType;

        // These two are callbacks, which the program implements in order to note what it is told.
        bool isFollowed = declared.IsOwn() || declared.DefinitionName() is "System.IProgress`1" or "System.IObserver`1";
        return !isFollowed || method.IsFinal
            ? [method]
            : OwnCode.Subtypes(declared).Select(type => OwnCode.Implementation(type, method)).Distinct().Take(MostOverrides);
    }

    private Flow Apply(MethodSummary summary, Flow[] arguments)
    {
        // All that the callee reads is looked up before any of its changes is made.
        Flow result = Translate(summary.Result, arguments);
        Change[] changes = Array.ConvertAll(summary.Changes, change => change with { Value = Translate(change.Value, arguments) });
        foreach (Change change in changes)
        {
            Place target = change.Target;
            Store(
                target.Parent is null || !change.IsWrite
                    ? Translate(target, arguments)
                    : AddressOf(Translate(target.Parent, arguments), target.Field),
                change
            );
        }

        return result;
    }

    private Flow Translate(Flow value, Flow[] arguments)
    {
        if (value is { Is: [], From: [] })
        {
            return value;
        }

        Flow all = value.From.Aggregate(Flow.None, (from, place) => from.With(Escaping(Translate(place, arguments)).Computed()));
        return value.Is.Aggregate(all, (both, place) => both.With(Translate(place, arguments)));
    }

    /// <summary>What a callee's place is in this frame.</summary>
    private Flow Translate(Place place, Flow[] arguments) =>
        place.Parent is not null ? LoadPart(Translate(place.Parent, arguments), place.Field, null)
        : place.Root is int number ? arguments.ElementAtOrDefault(number) ?? Flow.None
        : Flow.At(place);

    private void Record(Change change)
    {
        int known = Changes.FindIndex(other =>
            other.Target == change.Target && other.Kind == change.Kind && other.By == change.By && other.In == change.In
        );
        if (known >= 0)
        {
            Changes[known] = change with { Value = change.Value.With(Changes[known].Value) };
        }
        else if (Changes.Count < MostChanges)
        {
            Changes.Add(change);
        }
    }
}
