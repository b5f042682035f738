using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Vertex;

/// <summary>
/// Finds the fields in which an object keeps its hash code. Strings and <see cref="HashCode"/> hash differently in each process, so an
/// object that brought such a field from another process would not be found by an equal one that was made here.
/// </summary>
internal static class HashCodeFields
{
    private static readonly TypeCache<FieldInfo[]> Caches = new(FindCaches);

    /// <summary>Whether GetHashCode fills the field on its first call, and so would fill it again if it were left behind.</summary>
    public static bool IsCache(FieldInfo field) =>
        !field.IsInitOnly && HoldsNumber(field) && Array.Exists(Caches[field.DeclaringType!], field.HasSameMetadataDefinitionAs);

    /// <summary>The first of these fields that GetHashCode reads, and that is filled with a hash code of its own process.</summary>
    public static FieldInfo? Kept(IEnumerable<FieldInfo> fields) =>
        fields.FirstOrDefault(field =>
            HoldsNumber(field)
            && OwnGetHashCode(field.DeclaringType!) is { } method
            && WithHelpers(method).Any(part => Body(part).Exists(step => Uses(step, part, field)))
            && MethodsOf(field.DeclaringType!).Any(writer => StoresHashCode(writer, field))
        );

    private static bool HoldsNumber(FieldInfo field) => (Nullable.GetUnderlyingType(field.FieldType) ?? field.FieldType).IsPrimitive;

    private static MethodInfo? OwnGetHashCode(Type type) =>
        type.GetMethod(nameof(GetHashCode), TypeFacts.DeclaredInstance, []) is { } method && !method.IsCompilerGenerated() ? method : null;

    private static FieldInfo[] FindCaches(Type type)
    {
        if (OwnGetHashCode(type) is not { } method)
        {
            return [];
        }

        FieldInfo[] written = [.. Body(method).Where(step => step.Code == OpCodes.Stfld).Select(step => step.Field(method))];
        bool areCaches = Array.TrueForAll(
            written,
            field =>
                field is { IsPrivate: true }
                && HoldsNumber(field)
                && MethodsOf(type).All(other => other == method || OnlyResets(other, field))
        );
        return areCaches ? written : [];
    }

    /// <summary>Whether the method stores nothing in the field but its default, or what another object has there.</summary>
    private static bool OnlyResets(MethodBase method, FieldInfo field)
    {
        List<Instruction> body = Body(method);
        return body.Zip(body.Skip(1), (value, store) => (value, store))
            .Where(pair => pair.store.Code == OpCodes.Stfld && Uses(pair.store, method, field))
            .All(pair => pair.value.Code == OpCodes.Ldc_I4_0 || Uses(pair.value, method, field));
    }

    /// <summary>Whether a store in the field comes after hashing, with no store in another field between.</summary>
    private static bool StoresHashCode(MethodBase method, FieldInfo field)
    {
        List<Instruction> body = Body(method);
        for (int start = 0, at = 0; at < body.Count; at++)
        {
            if (body[at].Code != OpCodes.Stfld)
            {
                continue;
            }

            List<Instruction> value = body[start..at];
            if (Uses(body[at], method, field) && (Hashes(value, method) || Helpers(value, method).SelectMany(WithHelpers).Any(Hashes)))
            {
                return true;
            }

            start = at + 1;
        }

        return false;
    }

    private static bool Hashes(MethodBase method) => Hashes(Body(method), method);

    // The hash codes of numbers, dates and the like are the same everywhere.
    private static bool Hashes(List<Instruction> code, MethodBase owner) =>
        code.Index()
            .Any(step =>
                step.Item.IsCall
                && step.Item.Method(owner) is { DeclaringType: { } type } called
                && (type == typeof(HashCode) || called.Name == nameof(GetHashCode))
                && !HashesAlike(
                    step.Index > 0 && code[step.Index - 1] is var prefix && prefix.Code == OpCodes.Constrained
                        ? (Type)prefix.Member(owner)
                        : type
                )
            );

    private static bool HashesAlike(Type type) =>
        (Nullable.GetUnderlyingType(type) ?? type) is { IsValueType: true } plain
        && (plain.IsEnum || plain.IsAssignableTo(typeof(ISpanFormattable)) && plain.Assembly == typeof(object).Assembly);

    private static HashSet<MethodBase> WithHelpers(MethodBase first)
    {
        HashSet<MethodBase> found = [];
        for (var pending = new Stack<MethodBase>([first]); pending.TryPop(out MethodBase? next);)
        {
            if (found.Add(next))
            {
                Helpers(Body(next), next).ToList().ForEach(pending.Push);
            }
        }

        return found;
    }

    private static IEnumerable<MethodBase> Helpers(List<Instruction> code, MethodBase owner) =>
        code.Where(step => step.IsCall)
            .Select(step => step.Method(owner))
            .Where(called => called.DeclaringType == owner.DeclaringType && !called.IsConstructor && !called.IsGenericMethod);

    private static IEnumerable<MethodBase> MethodsOf(Type type) =>
        type.GetMembers(TypeFacts.DeclaredInstance | BindingFlags.Static).OfType<MethodBase>();

    private static List<Instruction> Body(MethodBase method) => Instruction.Decode(method) ?? [];

    private static bool Uses(Instruction step, MethodBase owner, FieldInfo field) =>
        step.Code.OperandType == OperandType.InlineField && step.Field(owner).HasSameMetadataDefinitionAs(field);
}
