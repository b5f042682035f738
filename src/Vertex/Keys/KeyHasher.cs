using System.Linq.Expressions;
using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>Hashes a key as its default equality requires.</summary>
/// <param name="key">The key, or a part of it.</param>
/// <param name="isLocal">Whether parts without a stable hash may use GetHashCode. Otherwise they add nothing.</param>
/// <param name="depth">How many objects lie above this one.</param>
internal delegate ulong KeyHash<in T>(T key, bool isLocal, int depth);

/// <summary>The hash for variables of one type, compiled on first use.</summary>
internal static class KeyHasher<T>
{
    public static readonly KeyHash<T> Hash = KeyHasher.Compile<T>(typeof(T), isExact: typeof(T).IsExact());
}

/// <summary>Compiles hash functions from the shapes of keys.</summary>
internal static class KeyHasher
{
    // Equal keys are alike down to any depth, so ignoring the rest of a long chain is safe.
    private const int MaxDepth = 32;

    private static readonly TypeCache<KeyHash<object>> ByActualType = new(type => Compile<object>(type, isExact: true));
    private static readonly ParameterExpression IsLocal = Expression.Parameter(typeof(bool));
    private static readonly ParameterExpression Depth = Expression.Parameter(typeof(int));
    private static readonly ConstantExpression Zero = Expression.Constant(0UL);

    public static KeyHash<T> Compile<T>(Type type, bool isExact)
    {
        if (typeof(T) == type && ScalarHash<T>() is { } scalar)
        {
            return (key, _, _) => scalar(key);
        }

        ParameterExpression key = Expression.Parameter(typeof(T));
        Expression body = Build(Expression.Convert(key, type), isExact);
        if (!typeof(T).IsValueType)
        {
            Expression isNothing = Expression.OrElse(
                Expression.ReferenceEqual(key, Expression.Constant(null)),
                Expression.GreaterThan(Depth, Expression.Constant(MaxDepth))
            );
            body = Expression.Condition(isNothing, Zero, body);
        }

        return Expression.Lambda<KeyHash<T>>(body, key, IsLocal, Depth).Compile();
    }

    private static Func<T, ulong>? ScalarHash<T>() =>
        typeof(T).IsEnum ? null : KeyShape.Of(typeof(T)).ScalarHash?.CreateDelegate<Func<T, ulong>>();

    private static Expression Build(Expression key, bool isExact)
    {
        Type type = key.Type;
        KeyShape shape = KeyShape.Of(type);
        switch (shape.Kind)
        {
            case KeyKind.Scalar:
                return Expression.Call(shape.ScalarHash!, Expression.Convert(key, shape.ScalarHash!.GetParameters()[0].ParameterType));
            case KeyKind.Nullable:
                return Expression.Condition(Expression.Property(key, "HasValue"), Part(Expression.Property(key, "Value")), Zero);
            case KeyKind.SelfHashing:
                return Call(nameof(OfSelfHashing), type, key);
            case KeyKind.Custom:
                return Call(nameof(OfCustom), type, key, IsLocal);
            case KeyKind.Fields or KeyKind.Structural when isExact || type.IsFramework():
                return OfFields(key, shape);
            case KeyKind.Fields or KeyKind.Structural:
                return Expression.Condition(
                    Expression.TypeEqual(key, type),
                    OfFields(key, shape),
                    Call(nameof(OfActual), type, key, IsLocal, Depth)
                );
            case KeyKind.Open when !isExact:
                return Call(nameof(OfActual), type, key, IsLocal, Depth);
            default:
                return Call(nameof(Refuse), type);
        }
    }

    private static Expression OfFields(Expression key, KeyShape shape)
    {
        // The name tells apart the cases of a union or of a hierarchy of records, which often have the same fields, or none.
        bool isCase = key.Type.BaseType is { } parent && !key.Type.IsValueType && KeyShape.Of(parent).Kind == shape.Kind;
        Expression hash = Expression.Constant(isCase ? StableHash.OfKey(key.Type.Name) : 0UL);
        foreach (
            FieldInfo field in shape.Fields.Where(field =>
                shape.Kind != KeyKind.Structural || KeyTraits.IsHashableInFSharp(field.FieldType)
            )
        )
        {
            hash = Expression.Call(typeof(StableHash), nameof(StableHash.Combine), null, hash, Part(Expression.Field(key, field)));
        }

        return hash;
    }

    // Objects go through their own function, which checks for null and lets types be recursive.
    private static Expression Part(Expression value) =>
        value.Type.IsValueType || value.Type == typeof(string)
            ? Build(value, isExact: true)
            : Call(nameof(OfObject), value.Type, value, IsLocal, Depth);

    private static MethodCallExpression Call(string name, Type type, params Expression[] arguments) =>
        Expression.Call(typeof(KeyHasher).GetMethod(name, TypeFacts.DeclaredStatic)!.MakeGenericMethod(type), arguments);

    private static ulong OfObject<T>(T key, bool isLocal, int depth) => KeyHasher<T>.Hash(key, isLocal, depth + 1);

    private static ulong OfActual<T>(T key, bool isLocal, int depth) => ByActualType[key!.GetType()](key, isLocal, depth);

    private static ulong OfSelfHashing<T>(T key)
        where T : IStableHash => StableHash.Of(key.GetStableHash());

    private static ulong OfCustom<T>(T key, bool isLocal) => isLocal ? StableHash.OfKey(key!.GetHashCode()) : 0;

    private static ulong Refuse<T>() =>
        throw new DryadException(
            $"A key cannot be used: {KeyTraits.Refusal(typeof(T), null) ?? $"{typeof(T).Display()} is compared by reference"}. "
                + "Use a record, a tuple or a string as the key, or pass a comparer."
        );
}
