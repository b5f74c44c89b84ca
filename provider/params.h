/* What a loaded provider tells OSSL_PROVIDER_get_params(), beside OpenSSL's "name", "version" and "buildinfo".
 * Each is an OSSL_PARAM_UTF8_PTR. OpenSSL's integer "status" is 1 while Montlane serves, and 0 if it stands aside. */
#ifndef PROVIDER_PARAMS_H
#define PROVIDER_PARAMS_H

/* The backend that serves, such as "ifma". Empty if the provider stands aside. */
#define ML_PARAM_BACKEND "montlane-backend"

/* Why it stands aside, and what to change. Empty while it serves. */
#define ML_PARAM_ASIDE "montlane-aside"

/* A trouble that does not stop it from serving, such as a stats_dir that cannot be written. Else empty. */
#define ML_PARAM_WARNING "montlane-warning"

/* Every algorithm of ours declares this property, and the configuration prefers it. */
#define ML_PROPERTY "montlane.accel=yes"

#endif
