using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>Finds the program's methods that name a field, in order to tell whether code outside a job can see or fill it.</summary>
internal static class FieldUsers
{
    private static readonly MemberCache<FieldInfo, MethodBase[]> Known = new(Find);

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

    private static MethodBase[] Find(FieldInfo field)
    {
        Type owner = field.DeclaringType!;
        IEnumerable<Type> outermost = field.IsPrivate
            ? [owner]
            : OwnCode.AssembliesAround(owner).SelectMany(OwnCode.TypesOf).Where(type => !type.IsNested).Append(owner);
        return [.. outermost.SelectMany(MethodsWithin).Where(method => Names(MethodUses.Of(method), field))];
    }

    private static bool Names(MethodUses uses, FieldInfo field) => uses.Read.Concat(uses.Written).Any(field.HasSameMetadataDefinitionAs);

    private static IEnumerable<MethodBase> MethodsWithin(Type type) =>
        type.GetMembers(TypeFacts.DeclaredStatic | TypeFacts.DeclaredInstance)
            .SelectMany(member =>
                member is Type nested ? MethodsWithin(nested)
                : member is MethodBase method ? [method]
                : []
            );
}
