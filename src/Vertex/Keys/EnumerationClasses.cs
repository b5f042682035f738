using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Vertex;

/// <summary>
/// A class whose only objects are those in its own static readonly fields, as in <c>Size.Small</c>. Each arrives as itself, so it can be a
/// key although it compares by reference.
/// </summary>
internal static class EnumerationClasses
{
    public static bool Includes(Type type) =>
        type.IsClass
        && Array.TrueForAll(type.GetConstructors(TypeFacts.DeclaredInstance), constructor => constructor.IsPrivate)
        && TypeShape.Of(type) is ObjectShape { Singletons.Length: > 0 }
        && type.MethodsWithin().All(method => method is ConstructorInfo { IsStatic: true } || Creations(method, type) == 0);

    /// <summary>Whether each object has a field that names it, and none is of a subclass.</summary>
    public static bool CanBeKey(Type type) =>
        !type.IsFramework()
        && Includes(type)
        && type.MethodsWithin().Sum(method => Creations(method, type)) <= ((ObjectShape)TypeShape.Of(type)).Singletons.Length
        && !type.GetNestedTypes(BindingFlags.Public | BindingFlags.NonPublic).Any(type.IsAssignableFrom);

    /// <summary>That of the name of its field.</summary>
    public static ulong Hash<T>(T? key)
        where T : class =>
        key is null ? 0
        : Members<T>.Hashes.TryGetValue(key, out ulong hash) ? hash
        : throw new DryadException(
            $"A key cannot be used: this {typeof(T).Display()} is in none of the static readonly fields of its class."
        );

    private static int Creations(MethodBase method, Type type) =>
        Instruction.Decode(method)?.Count(one => one.Code == OpCodes.Newobj && type.IsAssignableFrom(one.Member(method).DeclaringType))
        ?? 0;

    private static class Members<T>
    {
        public static readonly Dictionary<object, ulong> Hashes = ((ObjectShape)TypeShape.Of(typeof(T)))
            .Singletons.Select(field => (Value: field.GetValue(null), field.Name))
            .Where(member => member.Value is not null)
            .DistinctBy(member => member.Value, ReferenceEqualityComparer.Instance)
            .ToDictionary(
                member => member.Value!,
                member => StableHash.OfKey(member.Name),
                (IEqualityComparer<object>)ReferenceEqualityComparer.Instance
            );
    }
}
