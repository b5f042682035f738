using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>How <see cref="EqualityComparer{T}.Default"/> compares values of a type.</summary>
internal enum KeyKind
{
    /// <summary>A single value with a built-in stable hash.</summary>
    Scalar,
    Nullable,

    /// <summary>By fields, each compared in its own default way.</summary>
    Fields,

    /// <summary>By fields, as F# does it, which compares arrays by their elements.</summary>
    Structural,

    /// <summary>In any way, with <see cref="IStableHash"/>.</summary>
    SelfHashing,

    /// <summary>By the type's own Equals, of which nothing is known.</summary>
    Custom,

    /// <summary>Only the type of each value tells.</summary>
    Open,
    Reference,

    /// <summary>The default Equals of an inline array throws.</summary>
    InlineArray,

    /// <summary>With a hash code that was stored when the value was made, perhaps in another process.</summary>
    StoredHashCode,
}

/// <summary>The equality of one type, leaving aside that of its fields.</summary>
internal sealed class KeyShape
{
    private static readonly TypeCache<KeyShape> Shapes = new(type => new KeyShape(type));

    private KeyShape(Type type)
    {
        ScalarHash = FindScalarHash(type.IsEnum ? type.GetEnumUnderlyingType() : type);
        IsMemberwise = ScalarHash is null && ComparesAllFields(type);
        StoredHashCode = ScalarHash is null ? FindStoredHashCode(type) : null;
        Kind =
            ScalarHash != null ? KeyKind.Scalar
            : StoredHashCode != null ? KeyKind.StoredHashCode
            : Classify(type);
        if (Kind is KeyKind.Fields or KeyKind.Structural || (Kind == KeyKind.SelfHashing && (IsMemberwise || !HasOwnEquals(type))))
        {
            // Visual Basic compares only the Key members of an anonymous type, which are the readonly ones.
            Fields = [.. type.InstanceFields().Where(field => field.IsInitOnly || !type.IsAnonymous())];
        }
    }

    public KeyKind Kind { get; }

    public MethodInfo? ScalarHash { get; }

    public FieldInfo? StoredHashCode { get; }

    /// <summary>The fields that are compared.</summary>
    public FieldInfo[] Fields { get; } = [];

    /// <summary>Whether Equals is exactly the default comparison of every instance field.</summary>
    public bool IsMemberwise { get; }

    public static KeyShape Of(Type type) => Shapes[type];

    private static MethodInfo? FindScalarHash(Type type) =>
        type.DefinitionName() switch
        {
            "System.Numerics.BigInteger" => typeof(StableHash).GetMethod(nameof(StableHash.OfBigInteger)),
            "System.Type" or "System.RuntimeType" => typeof(KeyShape).GetMethod(nameof(OfType), TypeFacts.DeclaredStatic),
            _ when type.IsClass && !HasOwnEquals(type) && EnumerationClasses.CanBeKey(type) => typeof(EnumerationClasses)
                .GetMethod(nameof(EnumerationClasses.Hash))!
                .MakeGenericMethod(type),
            _ => typeof(StableHash)
                .GetMember(nameof(StableHash.OfKey))
                .Cast<MethodInfo>()
                .FirstOrDefault(method => method.GetParameters()[0].ParameterType == type),
        };

    // A type that is rebuilt from its settings hashes anew.
    private static FieldInfo? FindStoredHashCode(Type type) =>
        HashCodeFields.Kept(ObjectShape.StateOf(type)) is { } field && TypeShape.Of(type) is ObjectShape or RawShape ? field : null;

    private static ulong OfType(Type? key) => StableHash.OfKey(key?.Name);

    private KeyKind Classify(Type type)
    {
        if (Nullable.GetUnderlyingType(type) != null)
        {
            return KeyKind.Nullable;
        }

        bool hasEquals = HasOwnEquals(type);
        return type switch
        {
            _ when type.IsAssignableTo(typeof(IStableHash)) && (hasEquals || type.IsAbstract || type.IsValueType) => KeyKind.SelfHashing,
            _ when WrapsReference(type) => KeyKind.Reference,
            _ when type.InlineLength() > 0 && (IsMemberwise || !hasEquals) => KeyKind.InlineArray,
            _ when IsFSharpStructural(type) => KeyKind.Structural,
            _ when IsMemberwise || (hasEquals && type.IsAnonymous()) || IsPlainValue(type) => KeyKind.Fields,
            _ when hasEquals => KeyKind.Custom,
            { IsValueType: true } => KeyKind.Fields,
            _ => type.IsAbstract || type == typeof(object) ? KeyKind.Open : KeyKind.Reference,
        };
    }

    private static bool HasOwnEquals(Type type) =>
        Array.Exists(
            type.GetInterfaces(),
            face => face.IsGenericType && face.GetGenericTypeDefinition() == typeof(IEquatable<>) && face.GenericTypeArguments[0] == type
        )
        || type.Lineage()
            .Any(level =>
                level != typeof(object)
                && level != typeof(ValueType)
                && level != typeof(Enum)
                && DeclaredEquals(level, typeof(object)) is { IsVirtual: true }
            );

    private static MethodInfo? DeclaredEquals(Type type, Type parameter) =>
        Array.Find(
            type.GetMethods(TypeFacts.DeclaredInstance),
            method => method.Name == nameof(Equals) && method.GetParameters() is [var only] && only.ParameterType == parameter
        );

    private static bool ComparesAllFields(Type type)
    {
        if (type.IsAnonymous())
        {
            return Array.TrueForAll(type.InstanceFields(), field => field.IsInitOnly) && HasOwnEquals(type);
        }

        if (type.Assembly == typeof(object).Assembly)
        {
            return type.IsAssignableTo(typeof(ITuple)) && !type.IsInterface;
        }

        return !type.IsInterface
            && type.Lineage().TakeWhile(level => level != typeof(object) && level != typeof(ValueType)).All(IsPlainRecord);
    }

    private static bool IsPlainRecord(Type type) =>
        DeclaredEquals(type, type)?.IsCompilerGenerated() == true
        && type.GetMethod("op_Equality", TypeFacts.DeclaredStatic, [type, type])?.IsCompilerGenerated() == true
        && (type.IsValueType || type.GetProperty("EqualityContract", TypeFacts.DeclaredInstance)?.GetMethod?.IsCompilerGenerated() == true);

    // These have an Equals of their own, which agrees with their fields.
    private static bool IsPlainValue(Type type) =>
        type.DefinitionName()
            is "System.Version"
                or "System.Text.Rune"
                or "System.Numerics.Complex"
                or "System.Index"
                or "System.Range"
                or "System.DBNull";

    private static bool WrapsReference(Type type) =>
        type.IsArray
        || type.IsAssignableTo(typeof(Delegate))
        || type.IsPointer
        || type.IsFunctionPointer
        || type.DefinitionName()
            is "System.Collections.Immutable.ImmutableArray`1"
                or "System.ArraySegment`1"
                or "System.Memory`1"
                or "System.ReadOnlyMemory`1";

    // The cases of a union are subclasses of the type that has the Equals.
    private static bool IsFSharpStructural(Type type) =>
        type.IsAssignableTo(typeof(IStructuralEquatable))
        && type.Lineage().FirstOrDefault(level => DeclaredEquals(level, typeof(object)) != null) is { } owner
        && DeclaredEquals(owner, typeof(object))!.IsCompilerGenerated()
        && owner.CustomAttributes.Any(attribute => attribute.AttributeType.FullName == "Microsoft.FSharp.Core.CompilationMappingAttribute");
}
