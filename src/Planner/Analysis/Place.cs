using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// Where a value lies, as a path such as <c>argument 0 . _rules . item . Hits</c>. It also stands for the object that lies there.
/// </summary>
/// <param name="Root">
/// The number of an argument, a static field, a <see cref="CapturedValue"/>, a <see cref="ProcessValue"/>, or a <see cref="Local"/>.
/// </param>
/// <param name="Parent">Null for the root itself.</param>
/// <param name="Field">Null for any item of the collection in the parent.</param>
internal sealed record Place(object Root, Place? Parent = null, FieldInfo? Field = null)
{
    /// <summary>How many items of a collection stand for all of them.</summary>
    public const int MostItems = 1000;

    private const int MostSteps = 6;

    /// <summary>Stands for all that comes with the element which a lambda is given.</summary>
    public static readonly Place Element = new(-1);

    public bool IsLocal => Root is Local;

    public bool IsOfElement => Root.Equals(Element.Root);

    public bool IsItem => Parent is not null && Field is null;

    public bool IsPerThread => Root is FieldInfo root && root.IsDefined(typeof(ThreadStaticAttribute), inherit: false);

    private int Steps => Parent is null ? 0 : Parent.Steps + 1;

    public static Place NewLocal() => new(new Local());

    /// <summary>A path that would grow too long stands for all that lies beyond its end.</summary>
    public Place Then(FieldInfo? field) => Steps < MostSteps ? new(Root, this, field) : this;

    public bool IsWithin(Place other) => this == other || Parent?.IsWithin(other) == true;

    /// <summary>What lies here now, if the root is a captured value or a static.</summary>
    public IEnumerable<object?> Values()
    {
        return Parent is null
            ? Root switch
            {
                CapturedValue captured => [captured.Value],
                FieldInfo field when JobStatics.TryRead(field, out object? value) => [value],
                _ => [],
            }
            : Parent
                .Values()
                .SelectMany(owner =>
                    Field is not null ? (Field.DeclaringType!.IsInstanceOfType(owner) ? [Field.GetValue(owner)] : [])
                    : owner is System.Collections.IDictionary table ? table.Values.Cast<object?>().Take(MostItems)
                    : owner is not null && TypeShape.Of(owner.GetType()) is { ItemType: not null } shape and not SequenceShape
                        ? shape.Items(owner).Cast<object?>().Take(MostItems)
                    : owner?.GetType().DefinitionName() == "System.Lazy`1" ? [JobStatics.CreatedValue(owner)]
                    : []
                );
    }

    /// <summary>As the program names it. The closures that the compiler made are left out.</summary>
    public override string ToString() =>
        this switch
        {
            { Parent: null, Root: FieldInfo field } => $"{field.DeclaringType!.Display()}.{field.SourceName()}",
            { Parent: null } => $"{Root}",
            { Field: null } => $"{Parent}[]",
            { Field: var field } when ClosureUse.IsClosure(field.DeclaringType!) => field.SourceName(),
            _ => $"{Parent}.{Field.SourceName()}",
        };

    /// <summary>A variable of a method, or an object that it made.</summary>
    private sealed class Local;
}

/// <summary>A value that holds only in the process that computed it, such as a hash code.</summary>
/// <param name="Source">The method that gave it, and the one that called that.</param>
/// <param name="Remedy">What to write instead.</param>
internal sealed record ProcessValue(string Source, string Remedy);

/// <summary>What the analysis knows of a value.</summary>
/// <param name="Is">The places whose object, or whose address, it may be.</param>
/// <param name="From">The places outside the method that it was computed from.</param>
/// <param name="Type">Its declared type, where that is known.</param>
internal sealed record Flow(Place[] Is, Place[] From, Type? Type = null)
{
    private const int MostPlaces = 48;

    public static readonly Flow None = new([], []);

    /// <summary>A literal. Only this very instance says so.</summary>
    public static readonly Flow Literal = new([], []);

    public ProcessValue? OfProcess => Array.Find(From, place => place.Root is ProcessValue)?.Root as ProcessValue;

    public static Flow At(Place place) => new([place], place.IsLocal ? [] : [place]);

    public Flow With(Flow other) =>
        ReferenceEquals(this, other) ? this : new(Union(Is, other.Is), Union(From, other.From), Type ?? other.Type);

    /// <summary>Something that was computed from it.</summary>
    public Flow Computed() => new([], From);

    public Flow WithoutProcessValues() => this with { From = Array.FindAll(From, place => place.Root is not ProcessValue) };

    private static Place[] Union(Place[] left, Place[] right)
    {
        if (left.Length == 0 || right.Length == 0)
        {
            return left.Length == 0 ? right : left;
        }

        List<Place> all = [.. left];
        foreach (Place place in right)
        {
            if ((all.Count < MostPlaces || place.Parent is null) && all.Count < 2 * MostPlaces && !all.Contains(place))
            {
                all.Add(place);
            }
        }

        return all.Count == left.Length ? left : [.. all];
    }
}
