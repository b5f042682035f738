using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>Finds code outside a job that replaces or configures the object in a static which workers make for themselves.</summary>
internal static class HandleSetUp
{
    private static readonly string[] Verbs = ["set_", "Import", "Load", "Register", "Configure"];

    private static readonly TypeCache<bool> HasSettings = new(type =>
        type.Namespace?.Split('.') is not (["System"] or ["System", "Threading" or "Diagnostics" or "Collections", ..])
        && Array.Exists(type.GetMethods(), method => Configures(method, type))
    );

    /// <summary>The program's method that gives the object something which the worker's own would lack, if there is one.</summary>
    /// <param name="field">The field that holds the object.</param>
    /// <param name="type">The object's type.</param>
    /// <param name="sendsSettings">Whether a worker's object is given the client's settings, if it is there when the job starts.</param>
    /// <param name="reach">The job's code, which includes the initializers of its statics.</param>
    public static MethodBase? Find(FieldInfo field, Type type, bool sendsSettings, Reach reach)
    {
        if (type.IsAssignableTo(typeof(IServiceProvider)))
        {
            return Outside(field, reach).FirstOrDefault(ChangesService);
        }

        if (!HasSettings[type] || (sendsSettings && field.IsInitOnly))
        {
            return null;
        }

        bool Writes(MethodBase method) => MethodUses.Of(method).Written.Any(field.HasSameMetadataDefinitionAs);

        bool isGiven = sendsSettings && !field.Users().Any(user => user is MethodInfo && reach.Methods.Contains(user) && Writes(user));
        bool SetsUp(MethodBase called) => called.IsOwn() ? IsSetter(called) && Writes(called) : !isGiven && Configures(called, type);

        return Outside(field, reach).FirstOrDefault(user => Writes(user) || MethodUses.Of(user).Calls.Any(SetsUp));
    }

    /// <summary>Whether code outside the job puts entries into a MemoryCache, which need not be those that the job would compute.</summary>
    public static bool SetsEntries(FieldInfo field, Reach reach) =>
        Outside(field, reach)
            .Any(user => MethodUses.Of(user).Calls.Any(called => called.Name is "Set" or "CreateEntry" && !called.IsOwn()));

    /// <summary>The methods that use the field, directly or through an accessor, and that workers do not run.</summary>
    private static IEnumerable<MethodBase> Outside(FieldInfo field, Reach reach) =>
        field
            .Users()
            .SelectMany(user =>
                user is MethodInfo method && (method.IsSpecialName || method.ReturnType == field.FieldType)
                    ? FieldUsers.Callers(user)
                    : [user]
            )
            .Where(user => !reach.Methods.Contains(user) && !(user.IsConstructor && user.DeclaringType == field.DeclaringType));

    /// <summary>Whether it assigns to a member of a service that it takes from a container.</summary>
    private static bool ChangesService(MethodBase method)
    {
        MethodUses uses = MethodUses.Of(method);
        MemberInfo[] assigned = [.. uses.Written, .. uses.Calls.Concat(uses.VirtualCalls).Where(IsSetter)];
        return uses
            .Calls.Where(called => called is { Name: "GetService" or "GetRequiredService", IsGenericMethod: true })
            .Any(called => Array.Exists(assigned, member => member.DeclaringType!.IsAssignableFrom(called.GetGenericArguments()[0])));
    }

    private static bool IsSetter(MethodBase method) => method.Name.StartsWith("set_", StringComparison.Ordinal);

    private static bool Configures(MethodBase method, Type type) =>
        !method.IsStatic
        && method.DeclaringType!.IsAssignableFrom(type)
        && (
            method.Name == "get_DefaultRequestHeaders"
            || Array.Exists(Verbs, verb => method.Name.StartsWith(verb, StringComparison.Ordinal))
        );
}
