using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>Finds the program's methods that name a field, in order to tell whether code outside a job can see or fill it.</summary>
internal static class FieldUsers
{
    private static readonly MemberCache<FieldInfo, MethodBase[]> Known = new(field =>
        Find(field, field.IsPrivate, uses => uses.Read.Concat(uses.Written))
    );
    private static readonly MemberCache<MethodBase, MethodBase[]> Calling = new(method =>
        Find(method, method.IsPrivate, uses => uses.Calls)
    );

    public static MethodBase[] Users(this FieldInfo field) => Known[field];

    public static MethodBase[] Callers(MethodBase method) => Calling[method];

    /// <summary>Whether no methods but the given ones use the field, apart from its class's constructors, and none hands its object out.</summary>
    public static bool IsKeptTo(this FieldInfo field, Func<MethodBase, bool> isAllowed) =>
        Array.TrueForAll(
            Known[field],
            user =>
                (user.IsConstructor || user == user.DeclaringType!.TypeInitializer)
                    && user.DeclaringType!.HasSameMetadataDefinitionAs(field.DeclaringType!)
                || (
                    isAllowed(user)
                    && (field.FieldType.IsValueType || (user as MethodInfo)?.ReturnType.IsAssignableFrom(field.FieldType) != true)
                )
        );

    private static MethodBase[] Find(MemberInfo member, bool isPrivate, Func<MethodUses, IEnumerable<MemberInfo>> named)
    {
        Type owner = member.DeclaringType!;
        IEnumerable<Type> outermost = isPrivate
            ? [owner]
            : OwnCode.AssembliesAround(owner).SelectMany(OwnCode.TypesOf).Where(type => !type.IsNested).Append(owner);
        return
        [
            .. outermost
                .SelectMany(TypeFacts.MethodsWithin)
                .Where(method => named(MethodUses.Of(method)).Any(member.HasSameMetadataDefinitionAs)),
        ];
    }
}
