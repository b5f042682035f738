using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>What the planner may assume about a key type under an equality comparer, which is null for the default one.</summary>
internal static class KeyTraits
{
    private const int MaxNesting = 12;

    private static readonly TypeCache<Component[]> Components = new(FindComponents);

    /// <summary>
    /// Null if the type can be a key; else a phrase that names the part at fault. Parts of an open type are judged at run time.
    /// </summary>
    public static string? Refusal(Type key, object? comparer)
    {
        if (!IsDefault(key, comparer))
        {
            return comparer is ReferenceEqualityComparer ? "ReferenceEqualityComparer compares keys by reference" : null;
        }

        return Components[key]
            .Select(part =>
                part.Kind switch
                {
                    KeyKind.Reference => MemberPath.Describe(key, part.Path, part.Type, "compared by reference"),
                    KeyKind.InlineArray => MemberPath.Describe(key, part.Path, part.Type, "an inline array, whose default Equals throws"),
                    KeyKind.StoredHashCode => MemberPath.Describe(
                        key,
                        part.Path,
                        part.Type,
                        $"hashed by its field {KeyShape.Of(part.Type).StoredHashCode!.SourceName()}, "
                            + "whose value is wrong in another process (compute it in GetHashCode instead)"
                    ),
                    _ => null,
                }
            )
            .FirstOrDefault(refusal => refusal != null);
    }

    /// <summary>
    /// Whether <see cref="KeyComparer{T}.Route"/> spreads such keys in the same way in every process, distributed or not.
    /// </summary>
    public static bool IsStable(Type key, object? comparer) =>
        IsDefault(key, comparer)
            ? Array.TrueForAll(
                Components[key],
                part =>
                    part.IsCovered
                    || part.Kind
                        is not (KeyKind.Custom or KeyKind.Open or KeyKind.Reference or KeyKind.InlineArray or KeyKind.StoredHashCode)
            )
            : typeof(IStableHashComparer<>).MakeGenericType(key).IsInstanceOfType(comparer)
                || (key == typeof(string) && StringHash(comparer) != null);

    /// <summary>Null if values of exactly this type have a hash that is the same in every process; else why not, and the remedy.</summary>
    public static string? StableHashRefusal(Type type) =>
        Refusal(type, null) is { } reason ? $"{reason}. Hash a string, a tuple or a record of the values that it holds"
        : Array.Find(Components[type], part => part is { Kind: KeyKind.Custom, IsCovered: false }) is { Type: not null } custom
            ? $"{MemberPath.Describe(type, custom.Path, custom.Type, "compared by an Equals of its own")}. "
                + "Implement IStableHash on it, or hash a tuple of its members"
        : null;

    /// <summary>Whether nobody can tell equal keys apart, so that it does not matter which of them is kept.</summary>
    public static bool EqualMeansIdentical(Type key, object? comparer) =>
        IsDefault(key, comparer)
        && Array.TrueForAll(
            Components[key],
            part =>
                part.Kind switch
                {
                    KeyKind.Scalar => !HasVariants(part.Type),
                    KeyKind.Nullable => true,
                    KeyKind.Fields => part.Type.IsExact()
                        && part.Type.StructLayoutAttribute?.Size is null or 0
                        && KeyShape.Of(part.Type).Fields.Length == part.Type.InstanceFields().Length,
                    _ => false,
                }
        );

    /// <summary>
    /// Whether two values of exactly this type are equal just when all their instance fields are, each by its default comparer.
    /// </summary>
    public static bool HasMemberwiseEquality(Type type) => KeyShape.Of(type) is { IsMemberwise: true, Kind: KeyKind.Fields };

    /// <summary>Whether the comparer compares as <see cref="EqualityComparer{T}.Default"/> does.</summary>
    public static bool IsDefault(Type key, object? comparer) =>
        comparer is null
        || (key == typeof(string) && ReferenceEquals(comparer, StringComparer.Ordinal))
        || ReferenceEquals(
            comparer,
            typeof(EqualityComparer<>).MakeGenericType(key).GetProperty(nameof(EqualityComparer<>.Default))!.GetValue(null)
        );

    /// <summary>The stable hash that goes with one of the built-in string comparers.</summary>
    public static Func<string, ulong>? StringHash(object? comparer)
    {
        var strings = comparer as IEqualityComparer<string?>;
        if (StringComparer.IsWellKnownOrdinalComparer(strings, out bool ignoresCase))
        {
            return ignoresCase ? StableHash.OfIgnoringCase : StableHash.OfKey;
        }

        return StringComparer.IsWellKnownCultureAwareComparer(strings, out var collation, out var options)
            ? key => StableHash.OfCollated(key, collation, options)
            : null;
    }

    /// <summary>
    /// Whether a field of an F# type can be hashed as any other key: F# looks into arrays, even when they are held as objects.
    /// </summary>
    public static bool IsHashableInFSharp(Type type) =>
        Array.TrueForAll(Components[type], part => part.Kind is not (KeyKind.Reference or KeyKind.Open));

    private static bool HasVariants(Type type) =>
        type == typeof(double)
        || type == typeof(float)
        || type == typeof(Half)
        || type == typeof(decimal)
        || type == typeof(DateTime)
        || type == typeof(DateTimeOffset);

    /// <summary>The key type, and all declared types that take part in comparing it.</summary>
    private static Component[] FindComponents(Type key)
    {
        List<Component> found = [];
        HashSet<(Type, bool, bool)> seen = [];
        int limit = key.Nesting() + MaxNesting;
        Add(key, null, isInFSharp: false, isCovered: false);
        return [.. found];

        void Add(Type type, MemberPath? path, bool isInFSharp, bool isCovered)
        {
            if (type.Nesting() > limit || !seen.Add((type, isInFSharp, isCovered)))
            {
                return;
            }

            if (isInFSharp && type.IsArray)
            {
                Add(type.GetElementType()!, new MemberPath(path, "[]"), isInFSharp, isCovered);
                return;
            }

            KeyShape shape = KeyShape.Of(type);
            found.Add(new Component(type, shape.Kind, path, isCovered));
            if (shape.Kind == KeyKind.Nullable)
            {
                Add(type.GenericTypeArguments[0], path, isInFSharp: false, isCovered);
            }

            bool looksIntoArrays = shape.Kind == KeyKind.Structural || (isInFSharp && type.IsAssignableTo(typeof(ITuple)));
            foreach (FieldInfo field in shape.Fields)
            {
                Add(
                    field.FieldType,
                    new MemberPath(path, field.SourceName()),
                    looksIntoArrays,
                    isCovered || shape.Kind == KeyKind.SelfHashing
                );
            }
        }
    }

    /// <summary>A covered component lies inside one that implements <see cref="IStableHash"/>, so it is compared but not hashed.</summary>
    private readonly record struct Component(Type Type, KeyKind Kind, MemberPath? Path, bool IsCovered);
}
